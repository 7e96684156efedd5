// The Service that a program cannot reach, and what is wrong with it.
import { closest, distance } from 'fastest-levenshtein';
import type { Culprit } from '../model/culprit.ts';
import type { FailedCall } from '../model/diagnosis.ts';
import { listed } from '../model/input/wording.ts';
import { type Container, isActive, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { equalitySelector } from '../model/kubernetes/selector.ts';
import { type Service, SERVICE_NAME_LABEL } from '../model/kubernetes/service.ts';
import { addressesGivenTo, serviceAt } from './logs/address.ts';
import { line, type Refinement } from './rule.ts';
import type { Surroundings } from './surroundings.ts';

const MOST_ADDRESSES_TRIED = 5;
const IS_IP = /^[\d.]{7,15}$/;

const blaming = ({ metadata: { namespace, name } }: Service, field: string | null = null): Culprit => ({
  kind: 'Service',
  namespace,
  name,
  field,
});

/** Undefined where the input does not say. */
export async function hasEndpoints(service: Service, around: Surroundings): Promise<boolean | undefined> {
  if (service.spec?.type === 'ExternalName') return undefined;
  const pods = service.spec?.publishNotReadyAddresses ? [] : await podsBehind(service, around);
  if (pods.length > 0) return pods.some(isReady);
  const { namespace, name } = service.metadata;
  const slices = await around.list('EndpointSlice', { namespace, labelSelector: `${SERVICE_NAME_LABEL}=${name}` });
  if (!slices) return service.spec?.selector && !service.spec.publishNotReadyAddresses ? false : undefined;
  return slices.some(({ endpoints = [] }) => endpoints.some(({ conditions }) => conditions?.ready !== false));
}

async function podsBehind({ metadata: { namespace }, spec }: Service, around: Surroundings): Promise<Pod[]> {
  const labelSelector = equalitySelector(spec?.selector ?? {});
  return labelSelector === undefined
    ? []
    : ((await around.list('Pod', { namespace, labelSelector })) ?? []).filter(isActive);
}

async function noEndpoints(service: Service, around: Surroundings): Promise<Refinement> {
  const { name } = service.metadata;
  const [pod] = await podsBehind(service, around);
  const selector = equalitySelector(service.spec?.selector ?? {});
  const lacks =
    selector === undefined
      ? 'Give it an endpoint'
      : `No pod has ${selector}: start its workload, or correct its selector`;
  return {
    subcause: 'no-endpoints',
    blame: blaming(service),
    evidence: [line('status', `The Service ${name} has no Ready endpoint`)],
    advice: `The Service ${name} has no Ready pod. ${pod ? `Mend ${pod.metadata.name}` : lacks}. This pod then recovers by itself.`,
  };
}

async function wrongPort(
  service: Service,
  port: number | undefined,
  around: Surroundings,
): Promise<Refinement | undefined> {
  const { name } = service.metadata;
  const { ports = [], clusterIP } = service.spec ?? {};
  // A headless Service's name leads straight to its pods, on any port.
  if (port === undefined || ports.length === 0 || clusterIP === 'None') return undefined;
  const called = ports.find((one) => one.port === port && (one.protocol ?? 'TCP') === 'TCP');
  const found = { subcause: 'wrong-port', isBlocked: false, newPodHelps: 'no' } as const;
  if (!called) {
    const offered = listed(
      ports.slice(0, 5).map((one) => `${one.port ?? ''}${one.protocol === 'UDP' ? '/UDP' : ''}`),
      'and',
    );
    const advice = `The program calls port ${port}, and the Service ${name} has ${offered}. Correct the one that is wrong.`;
    return { ...found, blame: blaming(service, 'ports'), advice };
  }
  const declared = (await podsBehind(service, around))
    .flatMap(({ spec }) => spec?.containers ?? [])
    .flatMap((one) => one.ports ?? []);
  const target = called.targetPort ?? port;
  const numbers = [...new Set(declared.map(({ containerPort }) => containerPort))];
  if (
    typeof target !== 'number' ||
    numbers.length === 0 ||
    numbers.includes(target) ||
    !(await hasEndpoints(service, around))
  )
    return undefined;
  const advice = `The Service ${name} sends port ${port} to ${target}, and its pods declare ${listed(numbers.slice(0, 5).map(String), 'and')}. Correct its \`targetPort\`.`;
  return { ...found, blame: blaming(service, `ports[${port}].targetPort`), advice };
}

function dns({ spec }: Pod, isInCluster: boolean, isResolvers: boolean): Refinement {
  const usesNodesDns = spec?.dnsPolicy === 'Default' || (spec?.hostNetwork && spec.dnsPolicy === 'ClusterFirst');
  if (isInCluster && usesNodesDns) {
    const advice = `The pod does not ask the cluster's DNS. Set \`dnsPolicy: ${spec.hostNetwork ? 'ClusterFirstWithHostNet' : 'ClusterFirst'}\`.`;
    return { subcause: 'dns', blame: { ownField: 'dnsPolicy' }, advice, isBlocked: false, newPodHelps: 'no' };
  }
  const advice = isResolvers
    ? "The pod gets no answer from DNS. Follow the way from it to the cluster's DNS, on port 53."
    : 'The name in the log does not resolve. Correct it, or create its DNS record.';
  return { subcause: 'dns', blame: null, advice };
}

function noSuchService(name: string, namespace: string, others: readonly Service[]): Refinement {
  const nearest =
    others.length > 0
      ? closest(
          name,
          others.map(({ metadata }) => metadata.name),
        )
      : undefined;
  const isAlike =
    nearest !== undefined && (distance(name, nearest) <= 3 || nearest.includes(name) || name.includes(nearest));
  return {
    subcause: 'no-such-service',
    blame: { kind: 'Service', namespace, name, field: null },
    advice: `There is no Service ${name} in ${namespace}. ${isAlike ? `Call ${nearest} in its place, or create it` : 'Create it, or correct the name'}.`,
    step: 'services',
  };
}

/** `db.shop` is the Service db of the namespace shop, or a pod of the Service shop, or a domain. */
export async function serviceBehind(
  host: string,
  namespace: string,
  around: Surroundings,
): Promise<Service | undefined> {
  const among = async (within: string, isIt: (service: Service) => boolean): Promise<Service | undefined> =>
    (await around.list('Service', { namespace: within }))?.find(isIt);
  const named = (name: string, within: string): Promise<Service | undefined> =>
    among(within, ({ metadata }) => metadata.name === name);
  if (IS_IP.test(host)) return among(namespace, ({ spec }) => spec?.clusterIP === host);
  const sure = serviceAt(host, namespace);
  if (sure) return named(sure.name, sure.namespace);
  const [, first, second] = /^([a-z0-9-]{1,63})\.([a-z0-9-]{1,63})$/.exec(host) ?? [];
  return first && second ? ((await named(second, namespace)) ?? named(first, second)) : undefined;
}

async function whyCallFails(
  pod: Pod,
  { host = '', port, failure }: FailedCall,
  around: Surroundings,
): Promise<Refinement> {
  const { namespace } = pod.metadata;
  const service = await serviceBehind(host, namespace, around);
  if (failure === 'no-resolver') return dns(pod, service !== undefined, true);
  const isDown = service && (await hasEndpoints(service, around)) === false;
  if (failure === 'connection') {
    if (!service) return {};
    const fault = (await wrongPort(service, port, around)) ?? (isDown ? await noEndpoints(service, around) : undefined);
    const advice = `The Service ${service.metadata.name} has Ready pods. Look for a network policy between the two.`;
    return (
      fault ?? { blame: blaming(service), advice: isDown === false && service.spec?.selector ? advice : undefined }
    );
  }
  // A headless Service has a DNS record only while it has an endpoint.
  if (service)
    return isDown && service.spec?.clusterIP === 'None' ? noEndpoints(service, around) : dns(pod, true, true);
  const meant = serviceAt(host, namespace);
  const others = meant && (await around.list('Service', { namespace: meant.namespace }));
  if (meant && others) return noSuchService(meant.name, meant.namespace, others);
  if (failure === 'resolver-error') return dns(pod, meant !== undefined, true);
  return meant || host === '' ? {} : dns(pod, false, false);
}

/** Where the log names no address, one of those in the environment stands for it if it alone has a fault. */
export async function whyUnreachable(
  pod: Pod,
  container: Container | undefined,
  call: FailedCall,
  around: Surroundings,
): Promise<Refinement> {
  if (call.host === 'localhost' || call.host === '127.0.0.1') {
    const advice = `It calls ${call.port === undefined ? 'a port' : `port ${call.port}`} of its own pod, where nothing listens. Give it the address of the service.`;
    return pod.spec?.containers?.length === 1 && !pod.spec.initContainers?.length ? { advice, isBlocked: false } : {};
  }
  if (call.host !== undefined || call.failure === 'no-resolver') return whyCallFails(pod, call, around);
  const given = (container ? addressesGivenTo(container) : []).filter(({ host = '' }) => serviceAt(host, ''));
  const distinct = [...new Map(given.map((address) => [address.host, address])).values()].slice(
    0,
    MOST_ADDRESSES_TRIED,
  );
  const tried = await Promise.all(distinct.map((address) => whyCallFails(pod, { ...call, ...address }, around)));
  const [fault, ...more] = tried.filter(({ subcause }) => subcause !== undefined && subcause !== 'dns');
  return fault && more.length === 0 ? fault : whyCallFails(pod, call, around);
}
