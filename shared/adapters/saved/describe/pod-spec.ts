// What a pod and a pod template have in common.
import { type Field, Fields, indentOf } from './fields.ts';

const HTTP = /^http-get (https?):\/\/[^:/\s]{0,253}:([\w-]{1,15})(\S*)/;
const PORT_ONLY = /^(tcp-socket|grpc) \S{0,253}:([\w-]{1,15})/;

const portIn = (port = ''): number | string => (/^\d+$/.test(port) ? Number(port) : port);

/** The words of a command are printed with nothing to show where each ends. */
function commandIn(text: string): string[] | undefined {
  const [, shell, script] = /^(\S*sh) -c (.*)$/s.exec(text) ?? [];
  if (shell && script) return [shell, '-c', script];
  return /^[\w /.:=-]*$/.test(text) && !/ -\w?c /.test(text) ? text.split(' ') : undefined;
}

function handlerIn(text: string): object {
  const [, scheme, port, path] = HTTP.exec(text) ?? [];
  if (scheme) return { httpGet: { scheme: scheme.toUpperCase(), port: portIn(port), path: path?.replace('%3F', '?') } };
  const [, type, only] = PORT_ONLY.exec(text) ?? [];
  if (type) return { [type === 'grpc' ? 'grpc' : 'tcpSocket']: { port: portIn(only) } };
  return { exec: { command: commandIn(text.slice('exec ['.length, text.lastIndexOf('] delay='))) } };
}

function probeIn(container: Fields, key: string): object | undefined {
  const text = container.items(key).join('\n');
  const settings = text.slice(text.lastIndexOf(' delay='));
  const setting = (name: string): number | undefined => {
    const digits = new RegExp(String.raw`${name}=(\d{1,9})`).exec(settings)?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const timing = {
    initialDelaySeconds: setting('delay'),
    timeoutSeconds: setting('timeout'),
    periodSeconds: setting('period'),
    failureThreshold: setting('#failure') ?? setting('failureThreshold'),
  };
  return text === '' ? undefined : { ...handlerIn(text), ...timing };
}

function portsIn(container: Fields): object[] {
  const [own, onHost] = [container.text('Port', 'Ports'), container.text('Host Port', 'Host Ports')].map((text) => [
    ...(text ?? '').matchAll(/(\d{1,5})\/(\w{3,4})(?: \(([\w-]{1,15})\))?/g),
  ]);
  return (own ?? []).map(([, port, protocol, name], place) => ({
    ...{ name, protocol, containerPort: Number(port) },
    hostPort: Number(onHost?.[place]?.[1]) || undefined,
  }));
}

/** A value that comes from elsewhere is printed as `<set to …>`, or with its source in brackets after it. */
const variableIn = ({ key, value }: Field): object => ({
  name: key,
  value: /^<set to |\((?:v1:|limits\.|requests\.)\S{1,320}\)$/.test(value) ? undefined : value,
});

function mountsIn(container: Fields): object[] {
  return container.items('Mounts', 'Volume Mounts').flatMap((item) => {
    const [, mountPath, name, subPath] = /^(.{1,4096}?) from (\S{1,63}) \(r[ow](?:,path="(.*)")?/.exec(item) ?? [];
    return name === undefined ? [] : { name, mountPath, subPath };
  });
}

export function containerIn(name: string, container: Fields): Record<string, unknown> {
  const words = (key: string): string[] | undefined => (container.has(key) ? container.items(key) : undefined);
  return {
    name,
    image: container.text('Image'),
    command: words('Command'),
    args: words('Args'),
    ports: portsIn(container),
    resources: { limits: container.values('Limits'), requests: container.values('Requests') },
    ...{ livenessProbe: probeIn(container, 'Liveness'), readinessProbe: probeIn(container, 'Readiness') },
    startupProbe: probeIn(container, 'Startup'),
    env: container.within('Environment', 'Environment Variables').all.map(variableIn),
    volumeMounts: mountsIn(container),
  };
}

export function containersUnder(fields: Fields, key: string): [string, Fields][] {
  const containers = fields.within(key);
  return containers.all.map((field) => [field.key, containers.below(field)]);
}

function volumeIn({ key: name, below }: Field): object {
  const source = new Fields(below);
  const sources: Readonly<Record<string, object>> = {
    EmptyDir: { emptyDir: { medium: source.text('Medium') } },
    HostPath: { hostPath: { path: source.text('Path') } },
    NFS: { nfs: {} },
    EphemeralVolume: { ephemeral: {} },
    ConfigMap: { configMap: { name: source.text('Name') } },
    Secret: { secret: { secretName: source.text('SecretName') } },
    PersistentVolumeClaim: {
      persistentVolumeClaim: { claimName: source.text('ClaimName'), readOnly: source.text('ReadOnly') === 'true' },
    },
  };
  return { name, ...sources[source.text('Type')?.split(' ')[0] ?? ''] };
}

/** As in `key=value:NoSchedule`. A toleration adds `op=Exists for 300s`. */
export function taintIn(text: string): Record<string, string | undefined> {
  const [, key, value, effect] = /^(?!op=)([^=:\s]{0,320})(?:=([^:\s]{0,63}))?(?::(\w{1,20}))?/.exec(text) ?? [];
  return { key, value, effect };
}

function spreadIn(text: string): object {
  const [topologyKey, whenUnsatisfiable] = text.split(' ', 1)[0]?.split(':') ?? [];
  return { topologyKey, whenUnsatisfiable };
}

export function podSpecIn(fields: Fields): Record<string, unknown> {
  const containers = (key: string): object[] =>
    containersUnder(fields, key).map(([name, container]) => containerIn(name, container));
  const own = fields.within('Resources');
  return {
    serviceAccountName: fields.text('Service Account'),
    priorityClassName: fields.text('Priority Class Name', 'PriorityClassName'),
    resources: own.all.length > 0 ? { limits: own.values('Limits'), requests: own.values('Requests') } : undefined,
    initContainers: containers('Init Containers'),
    containers: containers('Containers'),
    volumes: fields.within('Volumes').all.map(volumeIn),
    nodeSelector: fields.pairs('Node-Selectors'),
    // With no value, `Exists` and `Equal` are printed alike by releases before 1.18.
    tolerations: fields
      .items('Tolerations')
      .map((text) => ({ ...taintIn(text), operator: /op=Exists|^[^=]*$/.test(text) ? 'Exists' : 'Equal' })),
    topologySpreadConstraints: fields.items('Topology Spread Constraints').map(spreadIn),
  };
}

/** A termination message is printed as it is, at the margin. This puts it back below its key. */
export function withMessagesIndented(lines: readonly string[]): string[] {
  const indented = [...lines];
  let [message, margin] = [-1, 0];
  lines.forEach((line, place) => {
    if (message < 0 && /^ +Message:/.test(line) && /^ +(?:Reason|(?:Last )?State):/.test(lines[place - 1] ?? '')) {
      [message, margin] = [place, indentOf(line)];
    } else if (message >= 0 && indentOf(line) === margin && line.includes('Exit Code:')) {
      for (let within = message + 1; within < place; within++)
        indented[within] = ' '.repeat(margin + 1) + (lines[within] ?? '');
      message = -1;
    } else if (/^ +Restart Count: +\d+$/.test(line)) message = -1;
  });
  return indented;
}
