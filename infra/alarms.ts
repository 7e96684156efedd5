// Each description says what to do, as it is the text of the mail that someone gets at night.
import { Duration } from 'aws-cdk-lib';
import {
  Alarm,
  ComparisonOperator,
  type CreateAlarmOptions,
  type IMetric,
  MathExpression,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { ClusterLink } from './cluster-link.ts';
import { BundledFunction } from './lambda.ts';
import { metricOf, PERIOD } from './metrics.ts';
import type { Notifier } from './notifier.ts';
import type { StackPlan } from './plan.ts';
import type { WorkerGroup } from './worker-group.ts';

/** Longer than two tries of a message, so that one failure that a retry mends rings nothing. */
const TOO_OLD = Duration.minutes(15);

/** Errors in two of three periods: a single one is retried, and not worth waking for. */
const REPEATED = { threshold: 0, evaluationPeriods: 3, datapointsToAlarm: 2 };

const SILENT = {
  threshold: 1,
  comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
  treatMissingData: TreatMissingData.BREACHING,
};

/** A call that is throttled never runs, so it is no error and leaves no log. */
function failuresOf(functions: Record<string, BundledFunction>): IMetric {
  const metrics = Object.entries(functions).flatMap(([name, { lambda }]): [string, IMetric][] => [
    [name, lambda.metricErrors()],
    [`${name}Throttles`, lambda.metricThrottles()],
  ]);
  const expression = metrics.map(([id]) => `FILL(${id}, 0)`).join(' + ');
  return new MathExpression({
    expression,
    usingMetrics: Object.fromEntries(metrics),
    label: 'Errors and throttles',
    period: PERIOD,
  });
}

export class Alarms {
  private readonly doctor: string;

  constructor(
    private readonly plan: StackPlan,
    private readonly topics: readonly ITopic[],
  ) {
    this.doctor = `Run "podmedic doctor --name ${plan.name}".`;
  }

  watchDeadLetters(scope: Construct, queue: IQueue): void {
    this.add(scope, 'DeadLettersAlarm', queue.metricApproximateNumberOfMessagesVisible({ period: PERIOD }), {
      alarmDescription: `podmedic gave up on some messages. The functions' logs say why; purge the dead-letter queue afterwards.`,
      threshold: 0,
    });
  }

  watchNotifier(notifier: Notifier): void {
    this.add(notifier, 'ErrorsAlarm', failuresOf({ notify: notifier.notify }), {
      alarmDescription:
        "podmedic's notify function keeps failing or being throttled, so notices are late. Its log says why; if it does not, raise the account's Lambda concurrency.",
      ...REPEATED,
    });
    this.watchAge(notifier, notifier.queue, 'notices');
    this.add(notifier, 'BacklogAlarm', metricOf(this.plan.name, 'NoticeBacklogAge'), {
      alarmDescription: `A destination has not taken podmedic's notices for 15 minutes. They are kept. ${this.doctor}`,
      threshold: TOO_OLD.toSeconds(),
    });
  }

  watchWorkers(workers: WorkerGroup): void {
    const clusters = workers.clusterNames.join(', ').slice(0, 800);
    this.add(workers, 'ErrorsAlarm', failuresOf({ remediate: workers.remediate, sweep: workers.sweep }), {
      alarmDescription: `podmedic's functions for ${clusters} keep failing or being throttled. ${this.doctor}`,
      ...REPEATED,
    });
    this.watchAge(workers, workers.queue, `work for ${clusters}`);
  }

  watchCluster(link: ClusterLink, cluster: string): void {
    const { name, sweepSeconds } = this.plan;
    const alarms = [
      this.add(link, 'SilentExporterAlarm', metricOf(name, 'ExporterHeartbeats', cluster), {
        alarmDescription: `No heartbeat from podmedic's exporter in ${cluster}. Sweeps find trouble later. ${this.doctor}`,
        evaluationPeriods: 3,
        ...SILENT,
      }),
      this.add(link, 'NoSweepAlarm', metricOf(name, 'SweepsCompleted', cluster), {
        alarmDescription: `podmedic has not finished a sweep of ${cluster}, so it probably cannot act there. ${this.doctor}`,
        evaluationPeriods: Math.max(3, Math.ceil((3 * sweepSeconds) / PERIOD.toSeconds())),
        ...SILENT,
      }),
    ];
    for (const alarm of alarms) {
      alarm.node.addDependency(...link.ready);
      // A new alarm has no data yet and may ring once; this is the message that says all is well.
      alarm.addOkAction(...this.topics.map((topic) => new SnsAction(topic)));
    }
  }

  private watchAge(scope: Construct, queue: IQueue, what: string): void {
    this.add(scope, 'QueueAgeAlarm', queue.metricApproximateAgeOfOldestMessage({ period: PERIOD }), {
      alarmDescription: `podmedic is over 15 minutes behind with ${what}. ${this.doctor}`,
      threshold: TOO_OLD.toSeconds(),
      evaluationPeriods: 2,
    });
  }

  private add(
    scope: Construct,
    id: string,
    metric: IMetric,
    options: Partial<CreateAlarmOptions> & Pick<CreateAlarmOptions, 'threshold'>,
  ): Alarm {
    const alarm = new Alarm(scope, id, {
      metric,
      evaluationPeriods: 1,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...options,
    });
    alarm.addAlarmAction(...this.topics.map((topic) => new SnsAction(topic)));
    return alarm;
  }
}
