// How the exporter must be started. Its manifest and the benchmark both read this, so what is measured is what ships.
import { MINUTE } from '../model/time.ts';

/**
 * Arguments to `node`, before the script; NODE_OPTIONS refuses some of them. A small young generation and no optimising
 * compilers take a third off the memory, and cost little because the hot path is in V8's own JSON and regexp code.
 * So small a heap is best collected in one go and on one thread: helper threads cost more CPU than they take over, and
 * the heap grows by megabytes while it is marked bit by bit. `gc` is for exporter/garbage.ts.
 */
export const EXPORTER_NODE_FLAGS: readonly string[] = [
  '--max-semi-space-size=1',
  '--no-opt',
  '--no-maglev',
  '--optimize-for-size',
  '--single-threaded',
  '--no-incremental-marking',
  '--expose-gc',
];

export const EXPORTER_PORT = 8080;
export const EXPORTER_PATHS = { live: '/healthz', ready: '/readyz', metrics: '/metrics' } as const;

/** Environment variables, beside AWS_REGION and those that IRSA or Pod Identity inject. */
export const EXPORTER_ENV = {
  /** Required. */
  cluster: 'PODMEDIC_CLUSTER',
  /** Required: a name or an ARN. */
  eventBus: 'PODMEDIC_EVENT_BUS',
  port: 'PODMEDIC_PORT',
  patience: 'PODMEDIC_PATIENCE',
} as const;

/** The limit leaves room for tens of thousands of pods in trouble at once. */
export const EXPORTER_RESOURCES = { requests: { cpu: '10m', memory: '80Mi' }, limits: { memory: '256Mi' } } as const;

/** Sent only while the exporter is in sync with its cluster, so that a blind exporter is a silent one. */
export const HEARTBEAT_INTERVAL = MINUTE;

/** After SIGTERM the exporter sends what it still holds for up to 20 s. */
export const EXPORTER_GRACE_SECONDS = 30;
