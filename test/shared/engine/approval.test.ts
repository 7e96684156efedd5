import { describe, expect, it } from 'vitest';
import { Engine } from '../../../shared/engine/engine.ts';
import { recordClick } from '../../../shared/engine/operator/clicks.ts';
import { answerIncident, retryIncident } from '../../../shared/engine/operator/controls.ts';
import { Rig } from '../../support/engine-rig.ts';

async function asking(step: object = {}, replicas = 1, ailment = 'crash', top: object = {}) {
  const then = { action: 'delete-pod', attempts: 3, approval: 'required', ...step };
  const rig = new Rig([{ name: 'ask', when: { restarts: 2 }, then }], top);
  const web = rig.cluster.workload('Deployment', 'web', 'good', { replicas });
  const all = (as: string) => rig.cluster.podsOf('web').forEach((pod) => rig.cluster.afflict(pod, as));
  all(ailment);
  await rig.run('5m', 10_000);
  const { id, approval } = await rig.incident();
  const answer = (decision: any = 'approved', by = 'ada', request = approval.id) =>
    answerIncident(rig.table, id, { decision, request }, { by, now: rig.clock() });
  const click = (by: string, button: any = 'approve') =>
    recordClick(rig.table, { button, incident: id, request: approval.id, by, at: rig.clock() }, by + button);
  return { rig, web, all, answer, click };
}

describe('a step that needs approval', () => {
  it('asks once, writes nothing however long it waits, and acts on a yes', async () => {
    const { rig, answer } = await asking();
    const [{ metadata }] = rig.cluster.podsOf('web');
    await rig.run('3h', 600_000);
    expect([rig.cluster.writes, rig.cluster.events]).toEqual([[], []]);
    expect(await rig.notices()).toMatchObject([
      { incident: { approval: { description: `delete Pod/${metadata.name}` } } },
    ]);

    await answer();
    await rig.run('5m');
    expect(rig.writes()).toEqual([`delete ${metadata.name}`]);
    const { resolution, timeline } = await rig.incident();
    expect([resolution, timeline.find(({ type }) => type === 'approved').message]).toEqual([
      'recovered',
      `ada approved: delete Pod/${metadata.name}`,
    ]);
  });

  it('covers as many pods as it said', async () => {
    const { rig, answer } = await asking({}, 3);
    expect((await rig.incident()).approval.description).toContain('up to 2 more');
    await answer();
    await rig.run('10m');
    expect([rig.writes().length, (await rig.incident()).resolution]).toEqual([3, 'recovered']);
  });

  it('asks again after an attempt that did not help, and takes no old answer for the new question', async () => {
    const { rig, all, answer } = await asking();
    await answer();
    await rig.run('10s');
    all('crash');
    await rig.run('20m', 10_000);
    await expect(answer()).rejects.toThrow('has changed since');
    expect([rig.writes().length, (await rig.told()).at(-1)]).toEqual([1, 'approval-needed']);
  });

  it('does nothing on a yes for a workload that has recovered, even before podmedic has seen that', async () => {
    const { rig, all, answer } = await asking();
    all('good');
    rig.idle('2m');
    await answer();
    await rig.run('5m');
    await expect(answer()).rejects.toThrow('resolved');
    all('crash');
    await rig.run('10m', 10_000);
    expect([rig.writes(), (await rig.incident()).held.code]).toEqual([[], 'awaiting-approval']);
  });

  it('does not carry a yes over to a new revision', async () => {
    const { rig, web, answer } = await asking();
    await answer();
    rig.cluster.setImage(web, 'crash');
    for (const pod of rig.cluster.podsOf('web').slice(0, 1)) rig.cluster.afflict(pod, 'good');
    rig.idle('2m');
    await rig.run('10m', 10_000);
    expect([rig.writes(), (await rig.incidents()).at(-1).held.code]).toEqual([[], 'awaiting-approval']);
  });

  it('does not carry a yes over to a step that has been edited', async () => {
    const { rig, answer } = await asking();
    await answer();
    rig.policies = (await asking({ force: true })).rig.policies;
    await rig.run('5m');
    expect([rig.writes(), (await rig.incident()).approval.description]).toEqual([
      [],
      expect.stringMatching(/^force-delete/),
    ]);
  });

  it('keeps to the guards after a yes, which is good for an hour', async () => {
    const { rig, answer } = await asking();
    await answer();
    await rig.setPaused(true, { namespace: (await rig.incident()).namespace, workload: 'Deployment/web' });
    await rig.run('61m', 60_000);
    await rig.setPaused(false);
    await rig.run('10m', 10_000);
    expect([rig.writes(), await rig.told()]).toEqual([[], ['opened', 'held', 'approval-needed']]);
  });

  it('lets a no stand for the incident, through a relapse, until a person retries', async () => {
    const { rig, all, answer } = await asking();
    await answer('rejected');
    await expect(answer('approved', 'bob')).rejects.toThrow('ada has already rejected');
    for (const state of ['good', 'crash']) {
      all(state);
      await rig.run('5m', 10_000);
    }
    const { id, held } = await rig.incident();
    expect([rig.writes(), held.code]).toEqual([[], 'rejected']);
    await retryIncident(rig.table, id, { by: 'ada', now: rig.clock() });
    await rig.run('1m');
    expect([rig.writes(), (await rig.incident()).held.code]).toEqual([[], 'awaiting-approval']);
  });

  it('asks nobody in dry-run', async () => {
    const { rig } = await asking({}, 1, 'crash', { mode: 'dry-run' });
    const { approval, wouldDo } = await rig.incident();
    expect([approval, wouldDo]).toEqual([undefined, expect.stringMatching(/, once approved$/)]);
  });
});

describe('presses of buttons', () => {
  it('by two people at once give one action, and one answer in the timeline', async () => {
    const { rig, click } = await asking();
    await Promise.all([click('ada'), click('bob')]);
    await rig.run('5m');
    const answers = (await rig.incident()).timeline.filter(({ type }) => type === 'approved');
    expect([rig.writes().length, answers.length]).toEqual([1, 1]);
  });

  it.each(['before', 'after'])('give one action, if podmedic dies %s any of its writes', async (when) => {
    for (let fatal = 1; fatal <= 6; fatal++) {
      const { rig, click } = await asking();
      await click('ada');
      const transact = rig.table.transact.bind(rig.table);
      let count = 0;
      rig.table.transact = async (writes) => {
        if (++count < fatal) return transact(writes);
        if (count === fatal && when === 'after') await transact(writes);
        throw new Error('dead');
      };
      await rig.run('2m').catch(() => undefined);
      expect(count).toBeGreaterThanOrEqual(fatal);

      rig.table.transact = transact;
      rig.engine = new Engine(rig.options());
      await rig.run('10m', 10_000);
      expect([rig.writes().length, (await rig.incident()).resolution], `at write ${fatal}`).toEqual([1, 'recovered']);
    }
  });

  it('pause that workload alone, and acknowledge', async () => {
    const { rig, click } = await asking();
    await Promise.all([click('ada', 'pause'), click('bob', 'acknowledge')]);
    await rig.run('10s');
    await click('ada');
    rig.cluster.workload('Deployment', 'other', 'crash');
    await rig.run('5m', 10_000);
    expect(rig.writes()).toEqual([]);
    expect(await rig.incidents()).toMatchObject([
      { held: { code: 'paused' }, ackedUntil: expect.any(String) },
      { held: { code: 'awaiting-approval' } },
    ]);
  });
});
