import { Duration, Stack } from 'aws-cdk-lib';
import { Dashboard, GraphWidget, type IMetric, SingleValueWidget } from 'aws-cdk-lib/aws-cloudwatch';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { HOLD_CODES } from '../shared/model/hold.ts';
import { ACTION_OUTCOMES, type MetricName } from '../shared/model/metrics.ts';
import { metricOf, PERIOD } from './metrics.ts';
import type { Notifier } from './notifier.ts';
import type { StackPlan } from './plan.ts';
import type { WorkerGroup } from './worker-group.ts';

export interface Watched {
  readonly notifier: Notifier;
  readonly groups: readonly WorkerGroup[];
  readonly deadLetters: IQueue;
}

const graph = (title: string, left: IMetric[], right: IMetric[] = []): GraphWidget =>
  new GraphWidget({ title, left, right, width: 8, leftYAxis: { min: 0 }, rightYAxis: { min: 0 } });

export function dashboard(
  scope: Construct,
  { name, clusters }: StackPlan,
  { notifier, groups, deadLetters }: Watched,
): Dashboard {
  const one = (metric: MetricName, label: string, statistic?: string): IMetric =>
    metricOf(name, metric, undefined, statistic === undefined ? { label } : { label, statistic });
  const each = (metric: MetricName, values: readonly string[], suffix = ''): IMetric[] =>
    values.map((value) => metricOf(name, metric, value, { label: value + suffix }));
  const clusterNames = clusters.map((cluster) => cluster.name);
  const destinations = notifier.firstDestinations.map((destination) => destination.name);
  const workers = groups.map((group) => ({ group, label: group.clusterNames.join(' ').slice(0, 60) }));
  const at = (label: string): { label: string; period: Duration } => ({ label, period: PERIOD });

  return new Dashboard(scope, 'Dashboard', {
    // Dashboards, unlike the rest, share their names across regions.
    dashboardName: `${name}-${Stack.of(scope).region}`,
    defaultInterval: Duration.days(1),
    widgets: [
      [
        new SingleValueWidget({
          title: 'Open incidents',
          metrics: [one('IncidentsOpen', 'open'), one('IncidentsDown', 'down')],
          sparkline: true,
          width: 8,
          height: 6,
        }),
        graph('Incidents opened', each('IncidentsOpened', clusterNames)),
        graph('Incidents ended', [one('IncidentsResolved', 'resolved'), one('IncidentsGivenUp', 'gave up')]),
      ],
      [
        graph('Actions by outcome', each('Actions', ACTION_OUTCOMES)),
        graph('Actions held, by reason', each('ActionsHeld', HOLD_CODES)),
        graph('Time to recover (seconds)', [one('TimeToRecover', 'median'), one('TimeToRecover', 'p90', 'p90')]),
      ],
      [
        graph('Exporter heartbeats', each('ExporterHeartbeats', clusterNames)),
        graph('Sweeps completed', each('SweepsCompleted', clusterNames)),
        graph(
          'Notices',
          [...each('NoticesDelivered', destinations), ...each('DeliveryFailures', destinations, ' failed')],
          [one('NoticeBacklogAge', 'longest wait (seconds)')],
        ),
      ],
      [
        graph('Function errors', [
          ...workers.flatMap(({ group, label }) => [
            group.remediate.lambda.metricErrors(at(`remediate ${label}`)),
            group.sweep.lambda.metricErrors(at(`sweep ${label}`)),
          ]),
          notifier.notify.lambda.metricErrors(at('notify')),
        ]),
        graph('Oldest queued message (seconds)', [
          ...workers.map(({ group, label }) => group.queue.metricApproximateAgeOfOldestMessage(at(label))),
          notifier.queue.metricApproximateAgeOfOldestMessage(at('notices')),
        ]),
        graph('Dead letters', [deadLetters.metricApproximateNumberOfMessagesVisible(at('waiting'))]),
      ],
    ],
  });
}
