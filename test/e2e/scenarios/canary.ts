import { CRASH, deployment, NEVER_READY, running } from '../../support/cluster/manifests.ts';
import { curedByANewPod } from './faults.ts';
import { COOLDOWN_MS, CRASH_LOOP, FORCE_DELETE, type Scenario, SETTLE_MS } from './scenario.ts';

export const CANARY: Scenario[] = [
  {
    name: 'deletes one of five replicas that a new pod cures, and the other four once its replacement has settled',
    namespace: 'five-cured',
    policies: [{ when: CRASH_LOOP, then: FORCE_DELETE }],
    async run({ ns, expect, incident }) {
      await ns.create(deployment('web', await curedByANewPod(ns, 5), { replicas: 5 }));
      const { attempts } = await incident('Deployment/web', { status: 'resolved', resolution: 'recovered' });
      const survivors = await ns.readyPods(5);

      const [canary, ...rest] = ns.writes();
      expect(ns.changes().sort()).toEqual(attempts.map(({ target }) => `delete pods/${target.name}`).sort());
      expect(new Set(ns.changes()).size).toBe(5);
      expect(rest).toHaveLength(4);
      for (const { response } of [canary, ...rest])
        expect(response.status.containerStatuses[0].restartCount).toBeGreaterThan(1);

      const readySince = survivors.map(({ status }) => Date.parse(status.containerStatuses[0].state.running.startedAt));
      for (const { at } of rest) expect(at).toBeGreaterThanOrEqual(Math.min(...readySince) + SETTLE_MS);
    },
  },
  {
    name: 'deletes exactly `attempts` of five replicas that a new pod does not cure',
    namespace: 'five-uncured',
    policies: [{ when: CRASH_LOOP, then: { ...FORCE_DELETE, attempts: 2 } }],
    async run({ ns, expect, incident, aWhile }) {
      await ns.create(deployment('web', running(CRASH, NEVER_READY), { replicas: 5 }));
      const { attempts } = await incident('Deployment/web', { status: 'gave-up' });
      await aWhile();

      expect(attempts).toMatchObject([{ state: 'failed' }, { state: 'failed' }]);
      expect(ns.changes()).toEqual(attempts.map(({ target }) => `delete pods/${target.name}`));
      expect(ns.writes()[1].at).toBeGreaterThanOrEqual(Date.parse(attempts[0].endedAt) + COOLDOWN_MS);
    },
  },
];
