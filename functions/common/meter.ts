// Metrics leave a function as log lines in CloudWatch's embedded format, which needs no permission and no endpoint.
import { Metrics } from '@aws-lambda-powertools/metrics';
import {
  countsAsRecovery,
  DEPLOYMENT_DIMENSION,
  METRIC_NAMESPACE,
  type MetricDefinition,
  type MetricName,
  METRICS,
} from '../../shared/model/metrics.ts';
import type { Meter } from '../../shared/model/ports/telemetry.ts';

export interface CloudWatchMeter {
  /** For the engine. */
  readonly meter: Meter;
  /** `dimension` is the value of the metric's own dimension, if it has one. `details` go into the log line only. */
  readonly record: (name: MetricName, value: number, dimension?: string, details?: Record<string, string>) => void;
}

/** Each measurement is printed at once, so a function that times out loses none. */
export function cloudWatchMeter(deployment: string): CloudWatchMeter {
  const record: CloudWatchMeter['record'] = (name, value, dimension, details = {}) => {
    const { unit, by }: MetricDefinition = METRICS[name];
    const metrics = new Metrics({ namespace: METRIC_NAMESPACE });
    // Powertools would add a `service` dimension, which differs from one function to the next.
    metrics.clearDefaultDimensions();
    metrics.addDimension(DEPLOYMENT_DIMENSION, deployment);
    if (by !== undefined) metrics.addDimension(by, dimension ?? 'unknown');
    for (const [key, detail] of Object.entries(details)) metrics.addMetadata(key, detail);
    metrics.addMetric(name, unit, value).publishStoredMetrics();
  };

  const meter: Meter = (measurement) => {
    const { cluster } = measurement;
    switch (measurement.metric) {
      case 'incident-opened':
        record('IncidentsOpened', 1, cluster, {
          cause: measurement.cause,
          ...(measurement.impact && { impact: measurement.impact }),
        });
        break;
      case 'action':
        record('Actions', 1, measurement.outcome, { cluster, action: measurement.action });
        break;
      case 'held':
        record('ActionsHeld', 1, measurement.code, { cluster });
        break;
      case 'gave-up':
        record('IncidentsGivenUp', 1, undefined, { cluster });
        break;
      case 'resolved': {
        const { resolution, seconds } = measurement;
        record('IncidentsResolved', 1, undefined, { cluster, resolution });
        if (countsAsRecovery(resolution)) record('TimeToRecover', seconds, undefined, { cluster });
      }
    }
  };
  return { meter, record };
}
