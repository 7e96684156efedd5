// The gauges of unresolved incidents. They are read from the table at each scrape, so a restart does not reset them.
import { Gauge, type Registry } from 'prom-client';
import { type Standing, unresolvedIncidents } from '../../delivery/gauges.ts';
import { groupBy } from '../../model/group-by.ts';
import { IMPACTS } from '../../model/impact.ts';
import type { Table } from '../../model/ports/table.ts';

const VALUES = { status: ['open', 'gave-up'], impact: IMPACTS } as const;

type Measure = (incidents: readonly Standing[]) => number;

const count: Measure = ({ length }) => length;

/** A workload can have several incidents, and its pods count once. */
const pods =
  (which: 'ready' | 'wanted'): Measure =>
  (incidents) =>
    groupBy(incidents, ({ cluster, namespace, workload }) => [cluster, namespace, workload].join()).reduce(
      (sum, ofWorkload) => sum + (ofWorkload.at(-1)?.[which] ?? 0),
      0,
    );

export function addIncidentGauges(registry: Registry, table: Table, byNamespace: boolean): void {
  // A scrape collects all gauges at once, so they share the reading that is under way.
  let reading: Promise<Standing[]> | undefined;
  const read = (): Promise<Standing[]> => (reading ??= unresolvedIncidents(table).finally(() => (reading = undefined)));

  const add = (name: string, help: string, label: keyof typeof VALUES, measure: Measure): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: byNamespace ? [label, 'namespace'] : [label],
      registers: [registry],
      async collect() {
        const unresolved = await read();
        this.reset();
        // The empty namespace keeps each series at zero while nothing is wrong.
        const namespaces = byNamespace
          ? new Set(['', ...unresolved.map(({ namespace = '' }) => namespace)])
          : [undefined];
        for (const namespace of namespaces) {
          const here = unresolved.filter(
            (incident) => namespace === undefined || (incident.namespace ?? '') === namespace,
          );
          for (const value of VALUES[label]) {
            this.set(
              { [label]: value, ...(byNamespace && { namespace }) },
              measure(here.filter((incident) => incident[label] === value)),
            );
          }
        }
      },
    });

  add('podmedic_incidents_open', 'Incidents that are not resolved.', 'status', count);
  add('podmedic_incidents_by_impact', 'Incidents that are not resolved, by their impact.', 'impact', count);
  add('podmedic_incident_pods_ready', 'Ready pods of the workloads that have an incident.', 'impact', pods('ready'));
  add(
    'podmedic_incident_pods_wanted',
    'Pods that the workloads which have an incident want.',
    'impact',
    pods('wanted'),
  );
}
