import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { serveMetrics } from '../../../cli/run/metrics.ts';
import { METRICS } from '../../../shared/model/metrics.ts';
import { MemoryTable } from '../../support/memory-table.ts';

async function serve(port = 0) {
  const [table, controller] = [new MemoryTable(), new AbortController()];
  onTestFinished(() => controller.abort());
  const server = await serveMetrics({ port, host: '127.0.0.1', table, signal: controller.signal });
  const get = (path: string) => fetch(`http://127.0.0.1:${server.port}${path}`);
  return { ...server, table, controller, get, scrape: async () => (await get('/metrics')).text() };
}

it('is healthy at once, ready when told, and gone when stopped', async () => {
  const { get, setReady, controller } = await serve();
  const statuses = () =>
    Promise.all(['/healthz', '/readyz?verbose', '/x'].map(async (path) => (await get(path)).status));
  expect(await statuses()).toEqual([200, 503, 404]);
  setReady();
  expect(await statuses()).toEqual([200, 200, 404]);
  controller.abort();
  await expect(get('/healthz')).rejects.toThrow();
});

it('counts what the engine and delivery report, and takes no deletion for a recovery', async () => {
  const { meter, watchDestinations, scrape } = await serve();
  meter({ cluster: 'a"b', metric: 'incident-opened', cause: 'evicted' });
  meter({ cluster: 'c', metric: 'action', action: 'delete-pod', outcome: 'helped' });
  meter({ cluster: 'c', metric: 'held', code: 'storm' });
  meter({ cluster: 'c', metric: 'gave-up' });
  meter({ cluster: 'c', metric: 'resolved', resolution: 'recovered', seconds: 90 });
  meter({ cluster: 'c', metric: 'resolved', resolution: 'deleted', seconds: 5000 });
  watchDestinations(['slack'])('slack', 'delivered', 40);
  expect((await scrape()).split('\n')).toEqual(
    expect.arrayContaining([
      'podmedic_incidents_opened_total{cluster="a\\"b",cause="evicted"} 1',
      'podmedic_actions_total{cluster="c",action="delete-pod",outcome="helped"} 1',
      'podmedic_actions_held_total{cluster="c",code="storm"} 1',
      'podmedic_incidents_given_up_total{cluster="c"} 1',
      'podmedic_incidents_resolved_total{cluster="c",resolution="deleted"} 1',
      'podmedic_time_to_recover_seconds_sum{cluster="c"} 90',
      'podmedic_notices_delivered_total{destination="slack"} 40',
      'podmedic_delivery_failures_total{destination="slack"} 0',
      'podmedic_notice_backlog_age_seconds{destination="slack"} 0',
    ]),
  );
});

it('reads open incidents from the table, so that a restart does not reset them', async () => {
  const { table, scrape } = await serve();
  const statuses = { a: 'open', b: 'open', c: 'gave-up', d: 'resolved' };
  await table.transact([
    { op: 'put', collection: 'workload', id: 'w', stamp: 's', data: { incidents: [...'abcde'] } },
    ...Object.entries(statuses).map(
      ([id, status]) => ({ op: 'put', collection: 'incident', id, stamp: 's', data: { status } }) as const,
    ),
  ]);
  expect(await scrape()).toContain(
    'podmedic_incidents_open{status="open"} 2\npodmedic_incidents_open{status="gave-up"} 1',
  );
});

it('has the impact of incidents in the first scrape, and counts the pods of a workload once', async () => {
  const { table, scrape } = await serve();
  const data = { status: 'open', workload: 'Deployment/web', impact: 'degraded', ready: 1, wanted: 3 };
  await table.transact([
    { op: 'put', collection: 'workload', id: 'w', stamp: 's', data: { incidents: ['a', 'b'] } },
    ...['a', 'b'].map((id) => ({ op: 'put', collection: 'incident', id, stamp: 's', data }) as const),
  ]);
  const list = vi.spyOn(table, 'list');
  expect((await scrape()).split('\n')).toEqual(
    expect.arrayContaining([
      'podmedic_incidents_by_impact{impact="degraded"} 2',
      'podmedic_incidents_by_impact{impact="down"} 0',
      'podmedic_incident_pods_ready{impact="degraded"} 1',
      'podmedic_incident_pods_wanted{impact="degraded"} 3',
    ]),
  );
  expect(list.mock.calls.filter(([collection]) => collection === 'workload')).toHaveLength(1);
});

it('fails a scrape, and lives on, when the table cannot be read', async () => {
  const { table, get } = await serve();
  vi.spyOn(table, 'list').mockRejectedValueOnce(new Error('EIO'));
  expect((await get('/metrics')).status).toBe(500);
  expect((await get('/metrics')).status).toBe(200);
});

it('says so if the port is taken', async () => {
  await expect(serve((await serve()).port)).rejects.toThrow(/cannot serve metrics on port \d+ .*choose another/);
});

it('has every metric in the docs', async () => {
  const served = [...(await (await serve()).scrape()).matchAll(/^# TYPE (podmedic_\w+)/gm)].map(([, name]) => name);
  const docs = readFileSync('docs/metrics.md', 'utf8');
  expect(served.length).toBeGreaterThan(5);
  expect([...served, ...Object.keys(METRICS)].filter((name) => !docs.includes(`\`${name}\``))).toEqual([]);
});
