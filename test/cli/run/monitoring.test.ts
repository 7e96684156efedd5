// The dashboard and the alert rules in examples/monitoring.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { renderMetrics } from '../../../exporter/health.ts';
import { prometheusMetrics } from '../../../shared/adapters/prometheus/registry.ts';
import { MemoryTable } from '../../support/memory-table.ts';
import { TOOLS } from '../../support/moto.ts';
import { scratchFolder } from '../../support/operator-cli.ts';

const PROMTOOL = join(TOOLS, 'prometheus/usr/bin/promtool');
const RULES = join(import.meta.dirname, '../../../examples/monitoring/alerts.yaml');
const dashboard = JSON.parse(readFileSync(join(RULES, '../dashboard.json'), 'utf8'));
const panelQueries: string[] = dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
const alerts = parse(readFileSync(RULES, 'utf8')).groups.flatMap(({ rules }) => rules);

async function scrapeOfRun(byNamespace: boolean) {
  const table = new MemoryTable();
  await table.transact([
    { op: 'put', collection: 'workload', id: 'w', stamp: 's', data: { incidents: ['a'] } },
    { op: 'put', collection: 'incident', id: 'a', stamp: 's', data: { status: 'open', namespace: 'shop' } },
  ]);
  const { registry, meter, watchDestinations } = prometheusMetrics(table, Date.now, byNamespace);
  const place = { cluster: 'c', namespace: 'shop' };
  meter({ ...place, metric: 'incident-opened', cause: 'evicted' });
  meter({ ...place, metric: 'action', action: 'delete-pod', outcome: 'helped' });
  meter({ ...place, metric: 'held', code: 'storm' });
  meter({ ...place, metric: 'resolved', resolution: 'recovered', seconds: 90 });
  watchDestinations(['slack']);
  return registry.metrics();
}

it('names in each query a metric that is served, with the labels that it uses', async () => {
  const series = `${await scrapeOfRun(true)}\n${renderMetrics({ publisher: {} as any })}\nup{job="podmedic"} 1`.split(
    '\n',
  );
  for (const query of [...panelQueries, ...alerts.map(({ expr }) => expr), dashboard.templating.list[1].query]) {
    const [name] = /\b(podmedic_\w+|up)\b/.exec(query);
    const labels = [...query.matchAll(/(\w+)=~?"|by \(([^)]+)\)/g)].flatMap(([, one, list]) => one ?? list.split(', '));
    const sample = series.find((line) => new RegExp(`^${name}[{ ]`).test(line));
    expect(sample, query).toBeDefined();
    expect(
      labels.filter((label) => !sample.includes(`${label}="`)),
      query,
    ).toEqual([]);
  }
});

it('labels by namespace only when asked', async () => {
  expect(await scrapeOfRun(true)).toContain('podmedic_incidents_open{status="open",namespace="shop"} 1');
  expect(await scrapeOfRun(false)).not.toContain('namespace=');
});

it.skipIf(!existsSync(PROMTOOL))(
  'passes promtool, and alerts on a workload that is down and not on one that is well',
  () => {
    const folder = scratchFolder();
    function promtool(verb: string, content: object) {
      writeFileSync(join(folder, 'file.yaml'), stringify(content));
      return execFileSync(PROMTOOL, [verb, 'rules', join(folder, 'file.yaml')], { encoding: 'utf8' });
    }
    const rules = [...alerts, ...panelQueries.map((expr, n) => ({ record: `panel${n}`, expr }))];
    expect(promtool('check', { groups: [{ name: 'all', rules }] })).toContain(`${rules.length} rules found`);

    const input_series = [
      { series: 'up{job="podmedic"}', values: '1+0x40' },
      { series: 'podmedic_incidents_by_impact{impact="down"}', values: '0+0x20 1+0x20' },
    ];
    const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
    const promql_expr_test = [
      { expr, eval_time: '20m', exp_samples: [] },
      { expr, eval_time: '35m', exp_samples: [{ labels: '{alertname="PodmedicWorkloadDown"}', value: 1 }] },
    ];
    expect(
      promtool('test', { rule_files: [RULES], tests: [{ interval: '1m', input_series, promql_expr_test }] }),
    ).toContain('SUCCESS');
  },
);
