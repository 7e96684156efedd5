import type { Context } from 'aws-lambda';
import { scanPage } from '../../shared/adapters/kubernetes/watch/scan.ts';
import { sweepInputSchema } from '../../shared/deploy/function-sizes.ts';
import { parseGroupEnvironment } from '../../shared/deploy/group-environment.ts';
import { SECOND } from '../../shared/model/time.ts';
import { openGroup } from '../common/group.ts';
import { cloudWatchMeter } from '../common/meter.ts';
import { oncePerKey } from '../common/once.ts';
import { createLogger } from '../common/telemetry.ts';
import type { ScheduleParts } from './schedule.ts';
import type { SweepParts } from './sweep-cluster.ts';
import { tick } from './tick.ts';

const settings = parseGroupEnvironment(process.env);
const group = openGroup(settings, createLogger('sweep'));
const { record } = cloudWatchMeter(settings.name);
const connectionOf = oncePerKey(group.connect);

const parts: ScheduleParts & SweepParts = {
  ...group,
  clusters: settings.clusters.map(({ name }) => name),
  scanPage: async (cluster, kind, options) => scanPage(await connectionOf(cluster), kind, options),
  onCompleted: (cluster) => {
    record('SweepsCompleted', 1, cluster);
  },
};

export function handler(input: unknown, context: Context): Promise<void> {
  const interval = sweepInputSchema.parse(input).sweep === 'now' ? 0 : settings.sweepSeconds * SECOND;
  return tick(parts, { interval, remaining: context.getRemainingTimeInMillis() });
}
