import { describe, expect, it } from 'vitest';
import { nextResize } from '../../../shared/actions/resize-steps.ts';
import { fixesNotInSource } from '../../../shared/model/incident.ts';
import { parseQuantity } from '../../../shared/model/kubernetes/quantity.ts';
import { START, timestamp } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import { applyFix, ARGO, resize, setLimit, starved } from '../guards/cases.ts';
const resizing = (...then: object[]) =>
  new Rig([{ name: 'resize', when: { causes: 'out-of-memory', restarts: 2 }, then }]);
const limitsIn = ({ cluster }: Rig) =>
  cluster.podsOf('web').map(({ spec }) => parseQuantity(spec.containers[0].resources.limits.memory) / 2 ** 20);
const targetsIn = (rig: Rig) => [...new Set(rig.writes().map((write) => write.split(' ')[0]))];

describe('resize-pod', () => {
  it('follows apply-fix under Argo CD, proves itself on one pod, and then treats the others and their replacements', async () => {
    const rig = resizing(applyFix, { ...resize, attempts: 2 });
    await starved({ replicas: 3, metadata: ARGO })(rig.cluster, rig);
    await rig.run('90s');
    expect(limitsIn(rig).sort()).toEqual([128, 64, 64]);
    await rig.run('10m');
    expect(await rig.incident()).toMatchObject({ resolution: 'recovered' });

    rig.cluster.remove(rig.cluster.podsOf('web')[0]);
    await rig.run('5m');
    expect([limitsIn(rig), targetsIn(rig)]).toEqual([[128, 128, 128], ['patch/resize']]);
    expect(fixesNotInSource(await rig.incident()).map(({ summary }) => summary)).toContain(
      'Raise the memory limit of app from 64Mi to 128Mi.',
    );
  });

  it.each([
    ['an undo', (rig: Rig) => rig.undo()],
    ['a new template', (rig: Rig) => setLimit('101Mi')(rig.cluster, rig)],
    ['a pause', (rig: Rig) => rig.setPaused(true)],
  ])('leaves new pods alone after %s', async (_, meanwhile) => {
    const rig = resizing(resize);
    await starved()(rig.cluster, rig);
    await rig.run('10m');
    await meanwhile(rig);
    const writes = rig.writes();
    rig.cluster.remove(rig.cluster.podsOf('web')[0]);
    await rig.run('10m');
    expect(rig.writes()).toEqual(writes);
  });

  it('goes by what the pod then does, and gives up at maxMemory with the other pod untouched', async () => {
    const rig = resizing({ ...resize, maxMemory: '200Mi', attempts: 9 });
    await starved({ replicas: 2 }, 'Deployment', 999)(rig.cluster, rig);
    await rig.run('1h');
    expect([limitsIn(rig).sort(), (await rig.incident()).status]).toEqual([[200, 64], 'gave-up']);
  });

  it('says so on a cluster that refuses it, and spends no attempt', async () => {
    const rig = resizing(resize);
    rig.cluster.refuse = () => ({ outcome: 'refused', message: 'it has no pods/resize' });
    await starved()(rig.cluster, rig);
    await rig.run('5m');
    expect(await rig.incident()).toMatchObject({
      attempts: [],
      held: { code: 'refused', reason: expect.stringContaining('no pods/resize') },
    });
  });
});

describe('the writes of a resize', () => {
  const MI = 2 ** 20;
  const at = (secondsAgo: number) => timestamp(START - secondsAgo * 1000);
  function next(limit: string, state: object, lastRun: number, more: any = {}) {
    const lastState = { terminated: { startedAt: at(1000 + lastRun), finishedAt: at(1000) } };
    const pod = {
      metadata: { name: 'web' },
      spec: { containers: [{ name: 'app', resources: { limits: { memory: limit } }, ...more.container }] },
      status: { qosClass: more.qosClass, containerStatuses: [{ name: 'app', restartCount: 3, state, lastState }] },
    };
    const step: any = nextResize({
      attempt: { resize: { container: 'app', to: 128 * MI } },
      live: () => pod,
      now: START,
    } as any);
    return step.writes?.[0].body.spec.containers[0].resources ?? step;
  }
  const DOWN = { waiting: { reason: 'CrashLoopBackOff' } };
  const WHOLE = { memory: '131072Ki' };

  it('are one for a container that will stay up, and keep a Guaranteed pod so', () => {
    expect(next('64Mi', { running: { startedAt: at(60) } }, 7200)).toEqual({ limits: WHOLE });
    expect(next('64Mi', { running: { startedAt: at(60) } }, 7200, { qosClass: 'Guaranteed' })).toEqual({
      limits: WHOLE,
      requests: WHOLE,
    });
  });

  it('stop short for one that is down or about to be, so that a later write can find it running', () => {
    expect(next('64Mi', DOWN, 7200)).toEqual({ limits: { memory: '130304Ki' } });
    expect(next('64Mi', { running: { startedAt: at(1) } }, 2)).toEqual({ limits: { memory: '130304Ki' } });
    expect(next('130304Ki', DOWN, 2)).toEqual({ limits: { memory: '130368Ki' } });
    expect(next('131008Ki', DOWN, 7200)).toBe('wait');
  });

  it('never lower a limit', () => expect(next('1Gi', DOWN, 2)).toBe('done'));
});
