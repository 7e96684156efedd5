// The CloudWatch metrics, shared by the code that emits them and by the dashboard and alarms that read them.
export const METRIC_NAMESPACE = 'Podmedic';

/** Every metric has this dimension, set to the deployment's name, and at most one more. */
export const DEPLOYMENT_DIMENSION = 'Deployment';

export interface MetricDefinition {
  readonly unit: 'Count' | 'Seconds';
  /** CloudWatch charges by the series, so finer detail goes into the log line and not into a dimension. */
  readonly by?: 'Cluster' | 'Outcome' | 'Code' | 'Destination';
  /** The statistic that makes sense of it. */
  readonly statistic: 'Sum' | 'Maximum' | 'p50';
}

export const METRICS = {
  /** Incidents that are open or given up on, counted every five minutes. */
  IncidentsOpen: { unit: 'Count', statistic: 'Maximum' },
  /** Those of them whose workload has no Ready pod. */
  IncidentsDown: { unit: 'Count', statistic: 'Maximum' },
  IncidentsOpened: { unit: 'Count', by: 'Cluster', statistic: 'Sum' },
  IncidentsGivenUp: { unit: 'Count', statistic: 'Sum' },
  IncidentsResolved: { unit: 'Count', statistic: 'Sum' },
  /** From opening to resolution, of the incidents whose workload runs again. */
  TimeToRecover: { unit: 'Seconds', statistic: 'p50' },
  Actions: { unit: 'Count', by: 'Outcome', statistic: 'Sum' },
  ActionsHeld: { unit: 'Count', by: 'Code', statistic: 'Sum' },
  /** One for each heartbeat that made it from the exporter, through the bus and the queue, to the notify function. */
  ExporterHeartbeats: { unit: 'Count', by: 'Cluster', statistic: 'Sum' },
  SweepsCompleted: { unit: 'Count', by: 'Cluster', statistic: 'Sum' },
  NoticesDelivered: { unit: 'Count', by: 'Destination', statistic: 'Sum' },
  DeliveryFailures: { unit: 'Count', by: 'Destination', statistic: 'Sum' },
  /** How long the oldest undelivered notice has waited, or 0. Measured every five minutes. */
  NoticeBacklogAge: { unit: 'Seconds', statistic: 'Maximum' },
} as const satisfies Record<string, MetricDefinition>;
export type MetricName = keyof typeof METRICS;

/** The values of the `Outcome` dimension. */
export const ACTION_OUTCOMES = ['taken', 'helped', 'failed', 'refused', 'dry-run'] as const;

/** A workload that was deleted or contained did not recover. */
export const countsAsRecovery = (resolution: string): boolean =>
  resolution === 'recovered' || resolution === 'superseded';

/** Told of each try to send a message, and of how many notices it carried. */
export type DeliveryMeter = (destination: string, outcome: 'delivered' | 'failed', notices: number) => void;
