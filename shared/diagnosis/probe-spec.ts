// What a probe asks, and when it gives up.
import type { Container, Probe } from '../model/kubernetes/pod.ts';
import { SECOND } from '../model/time.ts';

export const PROBE_KINDS = ['startup', 'liveness', 'readiness'] as const;
export type ProbeKind = (typeof PROBE_KINDS)[number];

const HANDLERS = ['httpGet', 'tcpSocket', 'grpc', 'exec'] as const;
/** Timestamps are in whole seconds, and the kubelet takes a moment to act. */
const SLACK = 3 * SECOND;

export const handlerOf = (probe: Probe): (typeof HANDLERS)[number] | undefined =>
  HANDLERS.find((handler) => probe[handler]);

/** Undefined for a command, and for a name that the container does not declare. */
export function portOf({ httpGet, tcpSocket, grpc }: Probe, { ports = [] }: Container): number | undefined {
  const { port } = httpGet ?? tcpSocket ?? grpc ?? {};
  return typeof port === 'string' ? ports.find(({ name }) => name === port)?.containerPort : port;
}

/** When, after the container starts, a probe that never passes gives up. */
export function givesUp(spec: Container, kind: ProbeKind): { earliest: number; latest: number } | undefined {
  const probe = spec[`${kind}Probe`];
  if (!probe) return undefined;
  const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1, failureThreshold = 3 } = probe;
  const longestTry = Math.max(periodSeconds, timeoutSeconds);
  return {
    earliest: (initialDelaySeconds + (failureThreshold - 1) * periodSeconds) * SECOND - SLACK,
    latest: (initialDelaySeconds + failureThreshold * longestTry + timeoutSeconds) * SECOND + SLACK,
  };
}
