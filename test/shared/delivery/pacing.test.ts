import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CAUSES } from '../../../shared/model/diagnosis.ts';
import { HOUR, MINUTE, SECOND } from '../../../shared/model/time.ts';
import { aNotice } from '../../support/notices.ts';
import { postOffice, Recipient } from './post-office.ts';

const names = (count: number) => Array.from({ length: count }, (_, index) => `w${index}`);
const ids = (notices: { id: string }[]) => notices.map(({ id }) => id).sort();

describe('how much people are sent', () => {
  it('sends a lone notice after a second', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web'));
    await run(HOUR);
    expect(ops.summary).toEqual(['opened web']);
    expect(ops.tries).toEqual([SECOND]);
  });

  it('sends a handful one by one, a second apart', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    await post(...names(4).map((name) => aNotice('opened', name)));
    await run(HOUR);
    expect(ops.summary).toEqual(['opened w0', 'opened w1', 'opened w2', 'opened w3']);
    expect(ops.tries).toEqual([1000, 2000, 3000, 4000]);
  });

  it('makes one digest of a storm, and holds no other incident back for it', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    for (const name of names(40)) {
      await post(aNotice('opened', name, { storm: true }));
      if (name === 'w10') await post(aNotice('opened', 'job', { incident: { cause: 'image-not-found' } }));
      await run(SECOND);
    }
    await run(HOUR);
    expect(ops.summary).toEqual(['opened job', 'digest of 40']);
    expect(ops.got[0]?.at).toBe(11 * SECOND);
  });

  it('gives a rare cause its own message in the middle of a flood', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    await post(...names(50).map((name) => aNotice('opened', name)));
    await post(aNotice('gave-up', 'db', { incident: { cause: 'out-of-memory' } }));
    await run(HOUR);
    expect(ops.summary).toEqual(['gave-up db', 'digest of 50']);
  });

  it('never folds a notice about podmedic itself', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    for (const name of names(30)) await post(aNotice('opened', name)).then(() => run(SECOND));
    await post({ version: 1, id: 'z', at: '2026-03-01T03:00:00Z', type: 'policies-rejected', message: 'bad' });
    await run(2 * SECOND);
    expect(ops.summary).toContain('policies-rejected');
  });

  it('goes back to single messages after a flood', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    for (const name of names(60)) await post(aNotice('opened', name)).then(() => run(SECOND));
    await run(15 * MINUTE);
    await post(...['a', 'b', 'c', 'd', 'e'].map((name) => aNotice('opened', name)));
    await run(6 * SECOND);
    expect(ops.summary.slice(-5)).toEqual(['opened a', 'opened b', 'opened c', 'opened d', 'opened e']);
  });

  it('gives programs every notice of a flood at once, one by one', async () => {
    const queue = new Recipient('queue', { audience: 'programs' });
    const { post, run } = postOffice(queue);
    await post(...names(200).map((name) => aNotice('opened', name, { storm: true })));
    await run(0);
    expect(queue.summary).toEqual(names(200).map((name) => `opened ${name}`));
  });

  it.each([
    { spread: 0, causes: 1, storm: false },
    { spread: MINUTE, causes: CAUSES.length, storm: false },
    { spread: 2 * MINUTE, causes: 1, storm: false },
    { spread: 2 * MINUTE, causes: 3, storm: true },
  ])('gives at most 30 messages for 200 workloads that fail, are treated and recover: %o', async (flood) => {
    const ops = new Recipient('ops', { threadsIn: '#ops' });
    const { post, run } = postOffice(ops);
    const posted = [];
    for (const types of [['opened', 'acted'], ['resolved']] as const) {
      for (const [index, name] of names(200).entries()) {
        const incident = { cause: CAUSES[index % flood.causes] };
        const notices = types.map((type) => aNotice(type, name, { storm: flood.storm, incident }));
        posted.push(...notices);
        await post(...notices);
        if (flood.spread > 0 && index % 2 === 1) await run(flood.spread / 100);
      }
      await run(2 * MINUTE);
    }
    await run(HOUR);
    expect(ops.got.filter(({ kind }) => kind !== 'edit').length).toBeLessThanOrEqual(30);
    expect(ids(ops.notices)).toEqual(ids(posted));
  });

  it('tells of each notice once, in order for its incident, in at most 28 messages in ten minutes', async () => {
    const step = fc.record({
      workloads: fc.uniqueArray(fc.nat(25), { minLength: 1, maxLength: 8 }),
      storm: fc.boolean(),
      pause: fc.constantFrom(0, 700, 3 * SECOND, 20 * SECOND, 61 * SECOND),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), async (steps) => {
      const ops = new Recipient('ops', { threadsIn: '#ops' });
      const { context, post, run } = postOffice(ops);
      const posted = [];
      for (const { workloads, storm, pause } of steps) {
        const notices = workloads.map((n) => aNotice('acted', `w${n}`, { storm, incident: { cause: CAUSES[n % 5] } }));
        posted.push(...notices);
        await post(...notices);
        await run(pause);
      }
      await run(HOUR);

      for (const name of names(26)) {
        const about = (notices: any[]) =>
          notices.filter((one) => one.incident.id === `inc-${name}`).map(({ id }) => id);
        expect(about(ops.notices)).toEqual(about(posted));
      }
      const times = ops.got.filter(({ kind }) => kind !== 'edit').map(({ at }) => at);
      for (const start of times) {
        expect(times.filter((at) => at >= start && at < start + 10 * MINUTE).length).toBeLessThanOrEqual(28);
      }
      expect(await context.table.list('delivery', 'queue/')).toEqual([]);
    });
    await fc.assert(property, { seed: 5, numRuns: 25 });
  });
});
