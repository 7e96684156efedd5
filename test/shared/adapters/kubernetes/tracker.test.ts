import { expect, it } from 'vitest';
import { asObject } from '../../../../shared/adapters/kubernetes/http/parse-object.ts';
import { Tracker } from '../../../../shared/adapters/kubernetes/watch/tracker.ts';
import { iso, MINUTE, SECOND } from '../../../../shared/model/time.ts';
import {
  crashingStatus,
  creatingStatus,
  healthyStatus,
  realisticJob,
  realisticPod,
} from '../../../support/kubernetes/pods.ts';

function setup() {
  const start = Date.now();
  let now = start;
  const changes: string[] = [];
  const tracker = new Tracker(MINUTE, ({ change, hint, trouble }) => {
    changes.push([change, hint.name, trouble?.symptom].filter(Boolean).join(' '));
  });
  return {
    tracker,
    start,
    see(object: any, live = true) {
      tracker.see(object.kind, asObject(object.kind, object)!, now, live);
      return changes.splice(0);
    },
    /** What is reported by this many seconds after the start. */
    at(seconds: number) {
      tracker.tick((now = start + seconds * SECOND));
      return changes.splice(0);
    },
  };
}

it('reports a crash loop at once, then each restart, and not the flapping between', () => {
  const { see } = setup();
  expect(see(realisticPod('web', crashingStatus(2)))).toEqual(['troubled web crash-loop']);
  const flapped = crashingStatus(2);
  flapped.containerStatuses[0].state = flapped.containerStatuses[0].lastState;
  expect(see(realisticPod('web', flapped))).toEqual([]);
  expect(see(realisticPod('web', crashingStatus(3)))).toEqual(['changed web crash-loop']);
  expect(see(realisticPod('web'))).toEqual(['recovered web']);
});

it('reports that an opt-out was removed from a troubled pod', () => {
  const { see } = setup();
  see(realisticPod('web', crashingStatus(), { annotations: { 'podmedic/ignore': 'true' } }));
  expect(see(realisticPod('web', crashingStatus()))).toEqual(['changed web crash-loop']);
});

it('says nothing of a pod that starts in good time, and forgets it', () => {
  const { see, at, tracker } = setup();
  expect([...see(realisticPod('web', creatingStatus())), ...at(50), ...see(realisticPod('web')), ...at(600)]).toEqual(
    [],
  );
  expect(tracker.remembered('Pod')).toBe(0);
});

it("finds a wait that never changes, once, counting from the pod's own timestamps", () => {
  const { see, at } = setup();
  expect([...see(realisticPod('web', creatingStatus(40))), ...at(15)]).toEqual([]);
  expect(at(22)).toEqual(['troubled web not-starting']);
  expect(at(600)).toEqual([]);
});

it('heeds a shorter podmedic/for on a pod or on its Job, whichever is seen first', () => {
  const { see, at } = setup();
  const ownerReferences = [
    { apiVersion: 'batch/v1', kind: 'Job', name: 'export', uid: 'uid-export', controller: true },
  ];
  see(realisticPod('own', creatingStatus(), { annotations: { 'podmedic/for': '10s' } }));
  see(realisticPod('longer', creatingStatus(), { annotations: { 'podmedic/for': '1h' } }));
  see(realisticPod('invalid', creatingStatus(), { annotations: { 'podmedic/for': '5' } }));
  see(realisticPod('export-x', creatingStatus(), { ownerReferences }));
  see(realisticJob('export', { active: 1 }, { annotations: { 'podmedic/for': '20s' } }));
  expect(at(12)).toEqual(['troubled own not-starting']);
  expect(at(22)).toEqual(['troubled export-x not-starting']);
  expect(at(62)).toEqual(['troubled longer not-starting', 'troubled invalid not-starting']);
});

it('leaves a pod alone in its grace period, and finds it if it outstays that', () => {
  const { see, at, start } = setup();
  const deletionTimestamp = iso(start + 7200 * SECOND);
  expect([...see(realisticPod('web', healthyStatus(), { deletionTimestamp })), ...at(7259)]).toEqual([]);
  expect(at(7261)).toEqual(['troubled web terminating']);
});

it('does not call a troubled pod recovered because it is being deleted', () => {
  const { see, at, tracker, start } = setup();
  see(realisticPod('web', crashingStatus()));
  expect(see(realisticPod('web', crashingStatus(), { deletionTimestamp: iso(start + 30 * SECOND) }))).toEqual([
    'changed web',
  ]);
  tracker.forget('Pod', 'uid-web', 'gone');
  expect(at(1)).toEqual(['gone web']);
  expect(tracker.troubled).toBe(0);
});

it('reports a recovery that only time brings', () => {
  const { see, at, tracker, start } = setup();
  const status = healthyStatus();
  const crash = { exitCode: 1, startedAt: iso(start - 12 * SECOND), finishedAt: iso(start - 10 * SECOND) };
  Object.assign(status.containerStatuses[0], {
    restartCount: 4,
    state: { running: { startedAt: iso(start) } },
    lastState: { terminated: crash },
  });
  expect(see(realisticPod('web', status))).toEqual(['troubled web crash-loop']);
  expect(at(49)).toEqual([]);
  expect(at(51)).toEqual(['recovered web']);
  expect(tracker.remembered('Pod')).toBe(0);
});

it('does not report an old Job for the moment between two pods, but does if none comes', () => {
  const { see, at, start } = setup();
  const old = (status: object) => realisticJob('export', status, { creationTimestamp: iso(start - 30 * MINUTE) });
  expect([...see(old({ succeeded: 1 })), ...at(1), ...see(old({ active: 1 })), ...at(100)]).toEqual([]);
  expect([...see(old({ succeeded: 2 })), ...at(130), ...see(old({ succeeded: 2, ready: 0 })), ...at(159)]).toEqual([]);
  expect(at(161)).toEqual(['troubled export job-stalled']);
});

it('reports at once a Job that a list shows to have long been without a pod', () => {
  const { see, start } = setup();
  const job = realisticJob('export', {}, { creationTimestamp: iso(start - 30 * MINUTE) });
  expect(see(job, false)).toEqual(['troubled export job-stalled']);
});

it('tells apart two pods of one name', () => {
  const { see, at, tracker } = setup();
  see(realisticPod('db-0', crashingStatus(), { uid: 'old' }));
  tracker.beginList('Pod');
  expect(see(realisticPod('db-0', crashingStatus(), { uid: 'new' }), false)).toEqual(['troubled db-0 crash-loop']);
  tracker.endList('Pod');
  expect(at(1)).toEqual(['gone db-0']);
  expect(tracker.troubled).toBe(1);
});

/** Restarted after a long back-off, and Ready for want of a probe. Its last run took two seconds. */
function justRestarted(now: number) {
  const status = healthyStatus();
  const terminated = { exitCode: 1, startedAt: iso(now - 302 * SECOND), finishedAt: iso(now - 300 * SECOND) };
  const state = { running: { startedAt: iso(now) } };
  Object.assign(status.containerStatuses[0], { restartCount: 9, state, lastState: { terminated } });
  return realisticPod('web', status);
}

it('takes the moments for which a crash loop runs for no recovery', () => {
  const { see, at, start } = setup();
  see(realisticPod('web', crashingStatus(8)));
  expect([...see(justRestarted(start)), ...at(3)]).toEqual([]);
  expect([...see(realisticPod('web', crashingStatus(9))), ...at(20)]).toEqual(['changed web crash-loop']);
});

it('reports the recovery once a run has outlasted the one before', () => {
  const { see, at, start } = setup();
  see(realisticPod('web', crashingStatus(8)));
  expect([...see(justRestarted(start)), ...at(11)]).toEqual([]);
  expect(at(13)).toEqual(['recovered web']);
});
