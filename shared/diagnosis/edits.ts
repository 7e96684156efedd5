// The edits that a rule can be sure of. None weakens a securityContext, removes a probe, or changes an image, a command
// or a credential.
import { listed } from '../model/input/wording.ts';
import type { Pod, Probe } from '../model/kubernetes/pod.ts';
import { formatQuantity, parseQuantity } from '../model/kubernetes/quantity.ts';
import type { Sizing, SpecEdit } from '../model/remedy.ts';
import { formatDuration, SECOND } from '../model/time.ts';
import { redactText } from '../redaction/text.ts';
import type { PodContainer } from './containers.ts';
import { MEBIBYTE, memoryLimitOf } from './memory.ts';
import { handlerOf, portOf, PROBE_KINDS } from './probe-spec.ts';

/** The container runtime needs most of this for itself. */
const LEAST_MEMORY = 16 * MEBIBYTE;
const LEAST_STARTUP_SECONDS = 300;

const listHolding = ({ role }: PodContainer): Sizing['list'] => (role === 'main' ? 'containers' : 'initContainers');

const within = (container: PodContainer, fields: object): SpecEdit['spec'] => ({
  [listHolding(container)]: [{ name: container.name, ...fields }],
});

/** A limit with no unit, or with `m`, was meant in Mi. */
export const mebibytesMeant = (written: string): string | undefined =>
  /^\d{1,6}m?$/.test(written) && parseInt(written) > 0 ? `${parseInt(written)}Mi` : undefined;

export function memoryEdit(container: string, sizing: Sizing): SpecEdit {
  const { list, from, to, withRequest } = sizing;
  const memory = formatQuantity(to, 'memory');
  const resources = { limits: { memory }, ...(withRequest && { requests: { memory } }) };
  return {
    name: 'memory',
    summary: `Raise the memory limit of ${list === 'pod' ? 'the pod' : container} from ${from} to ${memory}.`,
    container,
    sizing,
    spec: list === 'pod' ? { resources } : { [list]: [{ name: container, resources }] },
  };
}

export function moreMemory(pod: Pod, container: PodContainer): SpecEdit | undefined {
  const { written, bytes, isShared } = memoryLimitOf(pod, container);
  if (written === undefined || bytes === Infinity) return undefined;
  const doubled = Math.ceil(Math.max(2 * bytes, LEAST_MEMORY) / MEBIBYTE) * MEBIBYTE;
  return memoryEdit(container.name, {
    list: isShared ? 'pod' : listHolding(container),
    from: written,
    to: parseQuantity(mebibytesMeant(written)) ?? doubled,
    // A Guaranteed pod stays so only if its request follows its limit.
    withRequest: pod.status?.qosClass === 'Guaranteed',
  });
}

/** A startup probe holds the liveness probe off until it has passed, and asks the same. */
export function moreTimeToStart(container: PodContainer): SpecEdit | undefined {
  const { startupProbe, livenessProbe } = container.spec;
  const probe = startupProbe ?? livenessProbe;
  if (!probe) return undefined;
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3, timeoutSeconds } = probe;
  const seconds = Math.max(LEAST_STARTUP_SECONDS, 2 * (initialDelaySeconds + periodSeconds * failureThreshold));
  const period = startupProbe ? Math.max(1, periodSeconds) : 5;
  const handler = handlerOf(probe);
  // A command can hold a secret, and a header a token, and neither is copied into a patch.
  const asks =
    handler === 'exec' || probe.httpGet?.httpHeaders
      ? portCheck(container, probe)
      : handler && { [handler]: probe[handler] };
  if (!startupProbe && !asks) return undefined;
  const added = startupProbe ? {} : { ...asks, periodSeconds: period, ...(timeoutSeconds && { timeoutSeconds }) };
  return {
    name: 'startup-time',
    summary: `Give ${container.name} ${formatDuration(seconds * SECOND)} to start, with a ${startupProbe ? 'longer ' : ''}startupProbe.`,
    container: container.name,
    spec: within(container, { startupProbe: { ...added, failureThreshold: Math.ceil(seconds / period) } }),
  };
}

function portCheck({ spec }: PodContainer, probe: Probe): object | undefined {
  if (probe.exec?.command && redactText(JSON.stringify(probe.exec)) === JSON.stringify(probe.exec))
    return { exec: probe.exec };
  const port = portOf(probe, spec) ?? spec.ports?.[0]?.containerPort;
  return port === undefined ? undefined : { tcpSocket: { port } };
}

/** Every probe that asks the wrong port is moved, or the next one would fail in its turn. */
export function otherProbePort(container: PodContainer, wrong: Probe, port: number): SpecEdit {
  const { spec, name } = container;
  const moved = PROBE_KINDS.flatMap((kind) => {
    const probe = spec[`${kind}Probe`];
    const handler = probe && handlerOf(probe);
    const isWrong = probe && handler !== 'exec' && portOf(probe, spec) === portOf(wrong, spec);
    return handler && isWrong ? [[`${kind}Probe`, { [handler]: { port } }] as const] : [];
  });
  return {
    name: 'probe-port',
    summary: `Point the ${listed(
      moved.map(([field]) => field),
      'and',
    )} of ${name} at port ${port}.`,
    container: name,
    spec: within(container, Object.fromEntries(moved)),
  };
}

/** Where programs keep what they can make again. An empty folder there hides nothing that they need. */
const SCRATCH =
  /(?<=^|[\s"'`:(=])(\/tmp|\/var\/tmp|\/run|\/var\/run|\/var\/(?:cache|log)\/[\w-]{1,40}(?=\/)|(?:\/home\/[\w-]{1,40}|\/root)?\/\.cache)(?=$|[/\s"'`:,)])/;

export function writableDirectory(container: PodContainer, said: string): SpecEdit | undefined {
  const { securityContext, volumeMounts = [] } = container.spec;
  if (!securityContext?.readOnlyRootFilesystem || !/read-only file ?system|EROFS|usable temporary dir/i.test(said))
    return undefined;
  const mountPath = SCRATCH.exec(said)?.[1];
  if (mountPath === undefined || volumeMounts.some((mount) => `${mountPath}/`.startsWith(`${mount.mountPath ?? ''}/`)))
    return undefined;
  const name = `scratch${mountPath.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`.replace(/-$/, '');
  return {
    name: 'writable-dir',
    summary: `Mount an emptyDir at ${mountPath} in ${container.name}.`,
    container: container.name,
    spec: { ...within(container, { volumeMounts: [{ name, mountPath }] }), volumes: [{ name, emptyDir: {} }] },
  };
}

export const openStdin = (container: PodContainer): SpecEdit => ({
  name: 'stdin',
  summary: `Keep the input of ${container.name} open, with stdin: true.`,
  container: container.name,
  spec: within(container, { stdin: true }),
});
