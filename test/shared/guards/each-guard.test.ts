// Every guard holds something back, and that goes ahead once the guard is taken off the list.
import { describe, expect, it, onTestFinished } from 'vitest';
import { GUARDS, GUARDS_OF_THE_CLUSTER } from '../../../shared/guards/index.ts';
import { LIFTABLE_GUARDS } from '../../../shared/model/policy.ts';
import { Rig } from '../../support/engine-rig.ts';
import { GUARD_CASES, type GuardCase } from './cases.ts';
import { LATE_CASES } from './late-cases.ts';

const namesOf = (guards: typeof GUARDS) => new Set(guards.map(({ name }) => name));

function remove(name: string, guards: any) {
  const index = guards.findIndex((guard: any) => guard.name === name);
  const removed = index < 0 ? [] : guards.splice(index, 1);
  onTestFinished(() => void guards.splice(index, 0, ...removed));
}

async function arranged({ step, policy, file, bounds, arrange }: Omit<GuardCase, 'code'>, allow?: string[]) {
  const rig = new Rig([{ name: 'test', when: { restarts: 3 }, then: { ...step, allow }, ...policy }], file, bounds);
  await arrange(rig.cluster, rig);
  rig.cluster.writes.length = 0;
  return rig;
}

const spentIn = async ({ table }: Rig) => (await table.list('budget')).flatMap(({ data }: any) => data.spent);

async function outcomeIn(rig: Rig, { runFor = '150s' }: GuardCase) {
  await rig.run(runFor, 15_000);
  return { writes: rig.writes(), held: (await rig.incidents()).map(({ held }) => held?.code) };
}

it('has a case for every guard, and a late one for each that is asked again', () => {
  expect(new Set(GUARD_CASES.map(({ guard }) => guard))).toEqual(namesOf(GUARDS));
  expect(new Set(LATE_CASES.map(({ guard }) => guard))).toEqual(namesOf(GUARDS_OF_THE_CLUSTER));
});

describe.each(GUARD_CASES)('$code $where', (one) => {
  it('touches nothing, spends nothing, and records why', async () => {
    const rig = await arranged(one);
    const spent = await spentIn(rig);
    expect(await outcomeIn(rig, one)).toEqual({ writes: [], held: expect.arrayContaining([one.code]) });
    expect(await spentIn(rig)).toEqual(spent);
    if (spent.length === 0) expect(rig.cluster.events).toEqual([]);
    expect((await rig.told()).includes('opened')).toBe(one.tellsOthers ?? one.code !== 'opted-out');
  });

  it(`is the work of ${one.guard}`, async () => {
    const rig = await arranged(one);
    for (const guards of [GUARDS, GUARDS_OF_THE_CLUSTER]) remove(one.guard, guards);
    // The claim refuses what these guards would have, which a pass cannot tell from losing a race.
    const { writes, held } = await outcomeIn(rig, one).catch(() => ({ writes: [], held: [] }));
    if (!one.isBackedUp) expect(writes).not.toEqual([]);
    else expect({ writes, isHeld: held.includes(one.code) }).toEqual({ writes: [], isHeld: false });
  });

  if (LIFTABLE_GUARDS.includes(one.code as any)) {
    it('is lifted by its name', async () => {
      expect((await outcomeIn(await arranged(one, [one.code]), one)).writes).not.toEqual([]);
    });
  }
});

describe.each(LATE_CASES)('$where while the evidence is saved', (one) => {
  async function writesOfOnePass() {
    const rig = await arranged(one);
    rig.idle('90s');
    rig.whileSavingEvidence(() => one.meanwhile(rig.cluster, rig));
    await rig.handle(rig.hints());
    expect(rig.evidence.saved.size).toBeGreaterThan(0);
    return { writes: rig.writes(), spent: await spentIn(rig) };
  }

  it('stops the action, and refunds it', async () => {
    expect(await writesOfOnePass()).toEqual({ writes: [], spent: [] });
  });

  it(`is seen by ${one.guard}`, async () => {
    remove(one.guard, GUARDS_OF_THE_CLUSTER);
    expect((await writesOfOnePass()).writes).not.toEqual([]);
  });
});
