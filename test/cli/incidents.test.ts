import { describe, expect, it } from 'vitest';
import { incidents } from '../../shared/model/records.ts';
import { HOUR, iso } from '../../shared/model/time.ts';
import {
  OPENED,
  record,
  recordedAttempt,
  recordedEvidence,
  recordedIncident,
  recordedWorkload,
} from '../support/history.ts';
import { pastIncident, writeOldIncidents } from '../support/old-history.ts';
import { operatorCli } from '../support/operator-cli.ts';

const ago = (hours: number) => iso(Date.now() - hours * HOUR);
const HOSTILE = 'x\x1b[2J\x1b]0;title\x07\x9b1m\u202e\ry';
const HARMFUL = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;

async function withHistory() {
  const cli = await operatorCli();
  await record(
    cli.table,
    recordedIncident({ id: 'aaaa-0001', openedAt: ago(3), status: 'gave-up', attempts: [recordedAttempt()] }),
    recordedIncident({
      id: 'aaaa-0002',
      openedAt: ago(1),
      namespace: 'batch',
      workload: 'Job/cart',
      cause: 'image-not-found',
      policy: 'jobs',
      held: { code: 'budget', reason: 'spent' },
    }),
    recordedIncident({
      id: 'bbbb-0003',
      openedAt: ago(50),
      workload: 'Deployment/web',
      status: 'resolved',
      resolution: 'recovered',
      resolvedAt: ago(49),
    }),
    recordedWorkload('other', 'lonely', {
      unhandled: { code: 'no-policy', reason: 'no policy matches', cause: 'evicted', at: OPENED },
    }),
  );
  return cli;
}

describe('incidents list', () => {
  it('prints a table, the newest first', async () => {
    const { stdout, stderr, status } = await (await withHistory()).podmedic('incidents list');
    expect(stdout.split('\n')).toEqual([
      'ID          NAMESPACE   WORKLOAD          CAUSE             STATUS                 AGE    ACTION',
      'aaaa-0002   batch       Job/cart          image-not-found   open                   1h     held: budget',
      'aaaa-0001   shop        Deployment/cart   app-error         gave-up                3h     delete-pod: did not help',
      'bbbb-0003   shop        Deployment/web    app-error         resolved (recovered)   2d2h   -',
      '',
    ]);
    expect([stderr, status]).toEqual(['1 workload is in trouble with no incident; -o wide says why.\n', 0]);
  });

  it('says why trouble has no incident', async () => {
    const { podmedic, json } = await withHistory();
    expect((await podmedic('incidents list -o wide')).stdout).toMatch(
      /Deployment\/lonely +evicted +no-policy: no policy matches/,
    );
    expect((await json('incidents list')).unhandled).toEqual([
      {
        cluster: 'prod',
        namespace: 'other',
        workload: 'Deployment/lonely',
        cause: 'evicted',
        code: 'no-policy',
        reason: 'no policy matches',
        at: OPENED,
      },
    ]);
  });

  it("prints JSON without the engine's bookkeeping", async () => {
    const [newest] = (await (await withHistory()).json('incidents list')).incidents;
    expect(newest).toMatchObject({
      id: 'aaaa-0002',
      namespace: 'batch',
      workload: 'Job/cart',
      cause: 'image-not-found',
      status: 'open',
    });
    expect(newest).not.toHaveProperty('told');
  });

  it.each([
    ['--status open,gave-up', '21'],
    ['-n batch -n sh*', '213'],
    ['-n shop --status resolved', '3'],
    ['--workload cart', '21'],
    ['--workload deploy/cart', '1'],
    ['--cause image-*', '2'],
    ['--policy restart', '13'],
    ['--since 2h', '21'],
    ['--cluster dev', ''],
    ['--limit 2', '21'],
    ['--limit 1 -n shop', '1'],
  ])('filters with %s', async (flags, expected) => {
    const found = (await (await withHistory()).json(`incidents list ${flags}`)).incidents;
    expect(found.map(({ id }: { id: string }) => id.at(-1)).join('')).toBe(expected);
  });

  it.each([
    ['--status opne', '--status is "opne"; did you mean "open"?'],
    ['--cause image-notfound', 'did you mean "image-not-found"?'],
    ['--since 2', '--since is "2", which has no unit'],
    ['-n a,', '--namespace has an empty value'],
    ['--limit 0', '--limit is "0"; give a whole number above 0'],
    ['--limit ten', '--limit is "ten"'],
  ])('refuses %s, which would read as "all is well"', async (flags, expected) => {
    await expect((await operatorCli()).podmedic(`incidents list ${flags}`)).rejects.toThrow(expected);
  });

  it('prints a page and says that there is more, but gives a program all unless it asks for fewer', async () => {
    const { dir, podmedic, json } = await operatorCli();
    const all = Array.from({ length: 101 }, (_, age) => pastIncident(age, Date.now() - age * HOUR));
    writeOldIncidents(dir, all);
    const idsIn = (table: string) => table.match(/^\d{8}-\w+/gm);
    const ids = all.map(({ id }) => id);

    const [page, whole] = [await podmedic('incidents list'), await podmedic('incidents list --limit all')];
    expect([idsIn(page.stdout), page.stderr]).toEqual([ids.slice(0, 100), expect.stringContaining('the newest 100')]);
    expect([idsIn(whole.stdout), whole.stderr]).toEqual([ids, '']);
    expect((await json('incidents list')).incidents).toHaveLength(101);
    expect(await json('incidents list --limit 100')).toMatchObject({ hasMore: true });
    expect(await json('incidents list --limit 101')).toMatchObject({ hasMore: false });
    expect((await podmedic('incidents list -n none')).stderr).toContain('No incident fits the filters, of 101 in');
  });

  it('keeps stdout clean when there is nothing', async () => {
    const { podmedic, json } = await operatorCli();
    expect(await podmedic('incidents list')).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('no incidents'),
    });
    expect(await json('incidents list')).toEqual({ incidents: [], unhandled: [] });
  });

  it('lists the rest when one record is from a newer version', async () => {
    const { table, podmedic } = await withHistory();
    await record(table, recordedIncident({ id: 'aaaa-0001', version: 2 as 1 }));
    const { stdout, stderr } = await podmedic('incidents list');
    expect(stdout).toContain('aaaa-0002');
    expect(stderr).toContain('left out 1 record (aaaa-0001)');
  });
});

describe('incidents show', () => {
  async function withEvidence(log: string, fields = {}) {
    const cli = await operatorCli();
    const evidence = ['expired', 'kept'].map((name) => ({ key: `20260301-3f9c1a2b/${name}.json`, savedAt: OPENED }));
    await cli.evidence.save(evidence[1]!.key, recordedEvidence(log));
    await record(
      cli.table,
      recordedIncident({ status: 'gave-up', attempts: [recordedAttempt()], evidence, ...fields }),
    );
    return cli;
  }

  it('prints the cause, the next step, the timeline, and the saved events and log', async () => {
    const { stdout } = await (await withEvidence('panic: no config\n')).podmedic('incidents show 3f9c');
    for (const expected of [
      /Cause: +app-error \(crash-loop, container app\)/,
      /kubectl logs -n shop cart-1 --previous/,
      /podmedic incidents retry 20260301-3f9c1a2b/,
      /force-delete Pod\/cart-1 +did not help/,
      /2026-03-01T02:00:00Z +opened +app-error/,
      /expired.json: it has expired/,
      /BackOff \(x4\) +Back-off restarting/,
      /Previous log of cart-1, container app:\n +panic: no config/,
    ]) {
      expect(stdout).toMatch(expected);
    }
  });

  it('prints whole logs and the objects only when asked', async () => {
    const { podmedic, json } = await withEvidence(`first line\n${'more\n'.repeat(100)}`);
    expect((await podmedic('incidents show 3f9c')).stdout).not.toMatch(/first line|node-7/);
    expect((await podmedic('incidents show 3f9c --full')).stdout).toMatch(/first line.*nodeName: node-7/s);
    expect((await json('incidents show 3f9c')).evidence).toMatchObject([
      { unavailable: expect.any(String) },
      { content: { logs: [{ previous: expect.stringContaining('first line') }] } },
    ]);
  });

  it('lets nothing from a cluster reach the terminal, in any format', async () => {
    const { podmedic, json } = await withEvidence(`${HOSTILE}\nStatus: resolved`, {
      summary: HOSTILE,
      workload: HOSTILE,
      advice: HOSTILE,
    });
    for (const line of [
      'show 3f9c',
      'show 3f9c --full',
      'show 3f9c -o json',
      'list -o wide',
      'list -o json',
      'ack 3f9c',
    ]) {
      const { stdout } = await podmedic(`incidents ${line}`);
      expect(stdout).not.toMatch(HARMFUL);
      expect(stdout).not.toMatch(/^Status: resolved/m);
    }
    expect((await json('incidents show 3f9c')).summary).toBe(HOSTILE);
  });

  it.each([
    ['aaaa', '2 ids hold "aaaa", among them aaaa-0001 and aaaa-0002'],
    ['cccc', 'there is no incident "cccc"'],
    ['3', 'there is no incident "3"'],
    ['../../x', 'there is no incident "../../x"'],
  ])('does not guess what %s means', async (id, expected) => {
    await expect((await withHistory()).podmedic(`incidents show ${id}`)).rejects.toThrow(expected);
  });
});

describe('incidents ack', () => {
  it('quiets one incident for the time given, until that is ended', async () => {
    const { table, podmedic } = await withHistory();
    const other = await incidents.get(table, 'aaaa-0001');
    await podmedic('incidents ack aaaa-0002 --for 90m');
    const acked = (await incidents.get(table, 'aaaa-0002'))!.data;
    expect(Date.parse(acked.ackedUntil!) - Date.parse(acked.timeline.at(-1)!.at)).toBe(1.5 * HOUR);
    expect(await incidents.get(table, 'aaaa-0001')).toEqual(other);

    await podmedic('incidents ack aaaa-0002 --for 0s');
    expect((await incidents.get(table, 'aaaa-0002'))!.data.ackedUntil).toBeUndefined();
  });
});

describe('incidents retry', () => {
  it('reopens one that was given up on, and says what still holds it', async () => {
    const { table, podmedic } = await withHistory();
    await podmedic('pause -n shop');
    expect((await podmedic('incidents retry aaaa-0001')).stderr).toContain('Nothing is done while it is paused');
    expect((await incidents.get(table, 'aaaa-0001'))!.data.status).toBe('open');
  });

  it('leaves a resolved one as it is', async () => {
    const { table, podmedic } = await withHistory();
    const before = await incidents.get(table, 'bbbb-0003');
    await expect(podmedic('incidents retry bbbb')).rejects.toThrow('is resolved, so there is nothing to retry');
    expect(await incidents.get(table, 'bbbb-0003')).toEqual(before);
  });
});

describe('report', () => {
  it('prints a row for each policy and cause', async () => {
    const { table, podmedic } = await withHistory();
    const freed = { cpuMillis: 1500, memoryBytes: 512 * 2 ** 20 };
    const attempts = [
      recordedAttempt({ action: 'fail-job', policy: 'jobs', cause: 'image-not-found', state: 'helped', freed }),
    ];
    await record(table, recordedIncident({ id: 'aaaa-0002', policy: 'jobs', cause: 'image-not-found', attempts }));
    expect((await podmedic('report')).stdout.split('\n').slice(0, 5)).toEqual([
      'POLICY    CAUSE             INCIDENTS   GAVE UP   ACTIONS   HELPED          MEDIAN RECOVERY   CPU FREED   MEMORY FREED',
      'jobs      image-not-found   1           0         1         1 of 1 (100%)   -                 1.5         512Mi',
      'restart   app-error         2           1         1         0 of 1 (0%)     1h                -           -',
      'TOTAL                       3           1         2         1 of 2 (50%)    1h                1.5         512Mi',
      '',
    ]);
  });
});

describe('an incident that a later release wrote', () => {
  async function withNewerIncident() {
    const cli = await operatorCli();
    const change = { field: 'memory', from: { limit: '1Gi' }, to: { limit: '2Gi' } };
    const attempt = { ...recordedAttempt(), action: 'replace-node', change, approvedBy: 'on-call' };
    const data = { ...recordedIncident({ openedAt: ago(1) }), impact: 'down', attempts: [attempt] };
    await cli.table.transact([incidents.put(data.id, data as any, undefined)]);
    return { ...cli, data, stored: async () => (await cli.table.get({ collection: 'incident', id: data.id }))!.data };
  }

  it('is listed, shown and counted', async () => {
    const { podmedic, json, data } = await withNewerIncident();
    expect((await podmedic('incidents list')).stdout).toContain(data.id);
    expect(JSON.stringify(await json(`incidents show ${data.id}`))).toContain('replace-node');
    expect((await json('report')).total.actions.byAction).toHaveProperty('replace-node');
  });

  it('keeps every field through an ack', async () => {
    const { podmedic, data, stored } = await withNewerIncident();
    await podmedic(`incidents ack ${data.id}`);
    expect(await stored()).toMatchObject({ impact: 'down', attempts: data.attempts, ackedUntil: expect.any(String) });
  });

  it.each(['undo', 'incidents retry'])('is left as it is by %s, which says to upgrade', async (command) => {
    const { podmedic, data, stored } = await withNewerIncident();
    await expect(podmedic(`${command} ${data.id}`)).rejects.toThrow(/"replace-node" .* upgrade podmedic$/);
    expect(await stored()).toEqual(JSON.parse(JSON.stringify(data)));
  });
});
