import { describe, expect, it } from 'vitest';
import { pausesInForce } from '../../shared/engine/operator/pauses.ts';
import { pauseCovering } from '../../shared/model/pause.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import { HOUR } from '../../shared/model/time.ts';
import { record, recordedIncident } from '../support/history.ts';
import { operatorCli } from '../support/operator-cli.ts';

/** Which of four places the engine would find paused. */
async function paused(table: Table, now = Date.now()) {
  const pauses = await pausesInForce(table, now);
  return ['prod/a', 'prod/b', 'dev/a', 'dev/b'].filter((place) => {
    const [cluster = '', namespace = ''] = place.split('/');
    return pauseCovering(pauses, { cluster, namespace, workload: 'Deployment/cart' }, now);
  });
}

describe('pause', () => {
  it.each([
    ['pause', ['prod/a', 'prod/b', 'dev/a', 'dev/b']],
    ['pause -n a', ['prod/a', 'dev/a']],
    ['pause --cluster prod', ['prod/a', 'prod/b']],
    ['pause --cluster dev -n a -n b', ['dev/a', 'dev/b']],
    ['pause --cluster prod,dev -n b', ['prod/b', 'dev/b']],
    ['pause --list', []],
    ['pause deploy/cart -n a', ['prod/a', 'dev/a']],
    ['pause deploy/search sts/cart -n a', []],
  ])('%s', async (line, expected) => {
    const { table, podmedic } = await operatorCli();
    await podmedic(line);
    expect(await paused(table)).toEqual(expected);
  });

  it('ends by itself, and tells the next person why it is there', async () => {
    const { table, podmedic, json } = await operatorCli();
    await podmedic('pause --for 2h -n a --reason', 'db migration');
    expect((await json('pause --list')).pauses).toMatchObject([
      { namespace: 'a', reason: 'db migration', by: expect.any(String) },
    ]);
    expect((await json('pause --list -n b')).pauses).toEqual([]);
    expect((await podmedic('incidents list')).stderr).toMatch(
      /Paused: namespace a of all clusters, until .*\(db migration\)/,
    );
    expect(await paused(table, Date.now() + HOUR)).toEqual(['prod/a', 'dev/a']);
    expect(await paused(table, Date.now() + 2 * HOUR)).toEqual([]);
  });

  it('says so when it replaces an earlier pause', async () => {
    const { podmedic, json } = await operatorCli();
    await podmedic('pause');
    expect((await podmedic('pause --for 1h')).stderr).toContain(
      'This replaces the pause of all namespaces of all clusters, until resumed',
    );
    expect((await json('pause --list')).pauses).toHaveLength(1);
  });

  it.each([
    ['--for 2', '--for is "2", which has no unit'],
    ['--for 0s', 'would pause nothing'],
    ['deploy/cart', 'say which namespace'],
    ['cart -n shop', 'names no workload'],
    ['-n shop-*', 'give an exact namespace name'],
    ['--cluster prdo', 'nothing was paused: --cluster is "prdo"; did you mean "prod"?'],
  ])('refuses %s, which would look like a pause and be none', async (flags, expected) => {
    const { table, podmedic } = await operatorCli();
    await table.transact([
      { op: 'put', collection: 'policies', id: 'in-force', stamp: 's', data: { cluster: 'prod' } },
    ]);
    await expect(podmedic(`pause ${flags}`)).rejects.toThrow(expected);
    expect(await pausesInForce(table, Date.now())).toEqual([]);
  });
});

describe('resume', () => {
  it.each([
    ['resume', [], 0],
    ['resume --cluster prod', ['prod/a', 'dev/a'], 1],
    ['resume -n a', ['prod/b'], 0],
  ])('%s', async (line, left, status) => {
    const { table, podmedic } = await operatorCli();
    await podmedic('pause -n a');
    await podmedic('pause --cluster prod -n b');
    expect((await podmedic(line)).status).toBe(status);
    expect(await paused(table)).toEqual(left);
  });

  it('asks for a pass over what the pause held, and nothing else', async () => {
    const { table, podmedic } = await operatorCli();
    const held = { code: 'paused', reason: '' };
    await record(
      table,
      recordedIncident({ id: 'freed', namespace: 'a', held }),
      recordedIncident({ id: 'still-paused', namespace: 'b', held }),
      recordedIncident({ id: 'not-held', namespace: 'a' }),
    );
    await podmedic('pause -n a,b');
    await podmedic('resume -n a');
    expect(await table.due('incident', Date.now())).toEqual(['freed']);
  });

  it('is harmless when nothing is paused', async () => {
    expect(await (await operatorCli()).podmedic('resume')).toMatchObject({ stdout: '', status: 0 });
  });
});
