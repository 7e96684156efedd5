import type { Pause } from '../../shared/model/pause.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { whenText } from '../output/time.ts';

export function describeScope({ cluster, namespace, workload }: Pause): string {
  const namespaces = namespace === undefined ? 'all namespaces' : `namespace ${namespace}`;
  return printable(
    `${workload === undefined ? '' : `${workload} in `}${namespaces} of ${cluster === undefined ? 'all clusters' : `cluster ${cluster}`}`,
  );
}

export function describePause(pause: Pause, now: number): string {
  const { until, by, reason } = pause;
  const end = until === undefined ? 'resumed' : whenText(until, now);
  const who = `${by === undefined ? '' : `, by ${by}`}${reason === undefined ? '' : ` (${reason})`}`;
  return printable(`${describeScope(pause)}, until ${end}${who}`);
}
