import type { Pod } from '../model/kubernetes/pod.ts';
import { HOUR } from '../model/time.ts';
import { isBatch, isDone, type PodContainer, timeOf } from './containers.ts';

const HELPER_NAME = /(?:^|-)(?:sidecar|proxy|envoy|daprd|tunnel|shipper|forwarder|reloader|dind)(?:-|$)/;
const HELPER_PRODUCT =
  /istio|linkerd|vault-agent|consul-|kuma-|cloud-?sql-?proxy|alloydb-auth|gce-proxy|fluent-?(?:bit|d)|filebeat|promtail|otel-|otc-container|opentelemetry-collector|jaeger-agent|xray-daemon|datadog-agent|cloudwatch-agent|pgbouncer|git-sync|statsd|newrelic-|timberio\/vector|telegraf|grafana\/(?:agent|alloy)|splunk-?forwarder|secrets?-agent|wireguard|tailscale/;
/** Images that start a server unless they are given a command. */
const SERVER_IMAGE =
  /(?:^|\/)(?:redis|valkey|memcached|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|rabbitmq|nginx|httpd|haproxy|squid|standalone-(?:chrome|firefox))(?:[:@]|$)/;
/** A container that ends first because it makes the next one's input. */
const PREPARES = /(?:^|-)(?:step|init|setup|prepare|download\w{0,2}|fetch\w{0,2}|producer|dump|stage)(?:-|$)/;
const IDLES = /\btail -[a-z]{0,3}f\b|\bsleep inf|\bwhile (?:true|:)/i;

/** Names that helpers often have, and now and then the work itself. */
const LIKELY_HELPER_NAME = /(?:^|-)(?:helper|agent|exporter|metrics|monitor|logs?|logger|logging)(?:-|$)/;
/** Injectors put these first, so their place says nothing. */
const INJECTED = /istio-proxy|linkerd-proxy|consul-|kuma-|daprd|vault-agent|sidecar|cloud-?sql-?proxy|alloydb-auth/;

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

const isKnownHelper = ({ name, spec }: PodContainer): boolean =>
  HELPER_NAME.test(name) || HELPER_PRODUCT.test(name) || HELPER_PRODUCT.test(spec.image?.slice(0, 512) ?? '');

const isStockServer = ({ spec }: PodContainer): boolean =>
  !spec.command && !spec.args && SERVER_IMAGE.test(spec.image?.slice(0, 512) ?? '');

const idles = ({ spec }: PodContainer): boolean =>
  IDLES.test([...(spec.command ?? []), ...(spec.args ?? [])].join(' ').slice(0, 4096));

/** Work ends by itself. What serves a port, answers probes or idles in a loop does not. */
function runsForEver(container: PodContainer): boolean {
  const { ports = [], readinessProbe } = container.spec;
  return ports.length > 0 || readinessProbe !== undefined || isStockServer(container) || idles(container);
}

const SURELY = 2;
const PERHAPS = 1;
const NOT_AT_ALL = 0;

function looksLikeHelper(pod: Pod, container: PodContainer): number {
  if (isKnownHelper(container) || (isBatch(pod) && isStockServer(container))) return SURELY;
  return LIKELY_HELPER_NAME.test(container.name) || (isBatch(pod) && idles(container)) ? PERHAPS : NOT_AT_ALL;
}

/**
 * The containers that the pod may be there for. Nothing in a pod says which they are, and taking work for a sidecar
 * gets it stopped, so this errs the other way: it leaves out only what looks more like a helper than its neighbours.
 */
export function workersOf(pod: Pod, containers: readonly PodContainer[]): PodContainer[] {
  const main = containers.filter(({ role }) => role === 'main');
  const least = Math.min(...main.map((container) => looksLikeHelper(pod, container)));
  return main.filter((container, place) => {
    const { name } = container;
    const looks = looksLikeHelper(pod, container);
    const isNamed = pod.metadata.annotations?.[DEFAULT_CONTAINER] === name || pod.metadata.name.startsWith(`${name}-`);
    // A proxy or a log collector can be the service itself, but it is never what a Job is run for.
    const leads = place === 0 && !INJECTED.test(name) && !(isBatch(pod) && looks === SURELY);
    return looks === least || isNamed || leads;
  });
}

export interface HeldOpen {
  readonly work: readonly PodContainer[];
  readonly sidecars: readonly PodContainer[];
}

/**
 * A batch pod whose work has ended while ordinary containers that only serve it run on. Nothing in a pod says which is
 * which, and a second worker must not be taken for a sidecar, so each one left running has to look like one, or
 * else have outlived the main container by an hour.
 */
export function heldOpenBySidecars(pod: Pod, containers: readonly PodContainer[], now: number): HeldOpen | undefined {
  if (!isBatch(pod)) return undefined;
  const main = containers.filter(({ role }) => role === 'main');
  const ended = main.filter((container) => isDone(pod, container));
  const sidecars = main.filter(({ status }) => status.state?.running);
  if (ended.length === 0 || sidecars.length === 0 || ended.length + sidecars.length < main.length) return undefined;

  const named = pod.metadata.annotations?.[DEFAULT_CONTAINER];
  const primary =
    main.find(({ name }) => name === named) ?? main.find((container) => !isKnownHelper(container)) ?? main[0];
  if (!primary || !ended.includes(primary)) return undefined;
  const outlived =
    now - (timeOf(primary.status.state?.terminated?.finishedAt) ?? now) >= HOUR && !PREPARES.test(primary.name);
  if (!outlived && !sidecars.every((container) => isKnownHelper(container) || runsForEver(container))) return undefined;
  return { work: ended.filter((container) => container === primary || !isKnownHelper(container)), sidecars };
}

/** The workers, after the init containers that prepare for them. */
export const ownWorkOf = (pod: Pod, containers: readonly PodContainer[]): PodContainer[] => [
  ...containers.filter(({ role }) => role === 'init'),
  ...workersOf(pod, containers),
];
