// The figures of the CloudWatch dashboard, for Prometheus. Labels are cheap here, so there are more of them.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { backlogAge } from '../../delivery/gauges.ts';
import { countsAsRecovery, type DeliveryMeter } from '../../model/metrics.ts';
import type { Table } from '../../model/ports/table.ts';
import type { Meter } from '../../model/ports/telemetry.ts';
import { type Clock, SECOND } from '../../model/time.ts';
import { addIncidentGauges } from './incident-gauges.ts';

const RECOVERY_BUCKETS = [30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600];

export interface PrometheusMetrics {
  readonly registry: Registry;
  readonly meter: Meter;
  /** Starts the series of these destinations at zero, and returns the meter for them. */
  readonly watchDestinations: (names: readonly string[]) => DeliveryMeter;
}

export function prometheusMetrics(table: Table, clock: Clock, byNamespace = false): PrometheusMetrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  return {
    registry,
    meter: engineMeter(registry, table, byNamespace),
    watchDestinations: deliveryMeter(registry, table, clock),
  };
}

const counter = (registry: Registry, name: string, help: string, ...labelNames: string[]): Counter =>
  new Counter({ name: `podmedic_${name}_total`, help, labelNames, registers: [registry] });

function engineMeter(registry: Registry, table: Table, byNamespace: boolean): Meter {
  const place = byNamespace ? ['cluster', 'namespace'] : ['cluster'];
  const opened = counter(registry, 'incidents_opened', 'Incidents opened.', ...place, 'cause');
  const gaveUp = counter(registry, 'incidents_given_up', 'Incidents whose ladder was used up.', ...place);
  const resolved = counter(registry, 'incidents_resolved', 'Incidents resolved.', ...place, 'resolution');
  const actions = counter(registry, 'actions', 'Actions, by outcome.', ...place, 'action', 'outcome');
  const held = counter(registry, 'actions_held', 'Actions held back, by reason code.', ...place, 'code');
  const recovery = new Histogram({
    name: 'podmedic_time_to_recover_seconds',
    help: 'From opening to resolution, of the incidents whose workload runs again.',
    labelNames: place,
    buckets: RECOVERY_BUCKETS,
    registers: [registry],
  });
  addIncidentGauges(registry, table, byNamespace);

  return (measurement) => {
    const where = { cluster: measurement.cluster, ...(byNamespace && { namespace: measurement.namespace ?? '' }) };
    switch (measurement.metric) {
      case 'incident-opened':
        opened.inc({ ...where, cause: measurement.cause });
        break;
      case 'action':
        actions.inc({ ...where, action: measurement.action, outcome: measurement.outcome });
        break;
      case 'held':
        held.inc({ ...where, code: measurement.code });
        break;
      case 'gave-up':
        gaveUp.inc(where);
        break;
      case 'resolved':
        resolved.inc({ ...where, resolution: measurement.resolution });
        if (countsAsRecovery(measurement.resolution)) recovery.observe(where, measurement.seconds);
    }
  };
}

function deliveryMeter(registry: Registry, table: Table, clock: Clock): PrometheusMetrics['watchDestinations'] {
  const destinations = new Set<string>();
  const delivered = counter(registry, 'notices_delivered', 'Notices delivered, alone or in a digest.', 'destination');
  const failures = counter(registry, 'delivery_failures', 'Tries to send a message that failed.', 'destination');
  new Gauge({
    name: 'podmedic_notice_backlog_age_seconds',
    help: 'How long the oldest undelivered notice has waited, or 0.',
    labelNames: ['destination'],
    registers: [registry],
    async collect() {
      for (const destination of destinations) {
        this.set({ destination }, (await backlogAge(table, destination, clock())) / SECOND);
      }
    },
  });

  return (names) => {
    for (const destination of names) {
      destinations.add(destination);
      delivered.inc({ destination }, 0);
      failures.inc({ destination }, 0);
    }
    return (destination, outcome, notices) => {
      if (outcome === 'delivered') delivered.inc({ destination }, notices);
      else failures.inc({ destination });
    };
  };
}
