// Paging and approval. The driver has the destinations `pagerduty`, for `down` alone, `teams` and `webhook`, and lets
// UADA and UBOB press buttons.
import { eventually } from '../../support/cluster/api.ts';
import { CRASH, deployment, fetchFrom } from '../../support/cluster/manifests.ts';
import type { FakeServices } from '../../support/fake-services.ts';
import { serving } from './ailments.ts';
import { CRASH_LOOP, FORCE_DELETE, type Scenario, type Stage } from './scenario.ts';

export interface Desk {
  services: FakeServices;
  /** Returns once podmedic has taken the press. */
  press(user: string, button: string, value: object): Promise<unknown>;
}

export const ASKING = { when: CRASH_LOOP, then: { ...FORCE_DELETE, approval: 'required' } };

/** A Deployment whose pods crash for as long as `isSick` says so of their name. */
export async function ailing({ ns }: Stage, isSick: (pod: string) => boolean, replicas = 1) {
  const { port } = await ns.serve(({ url }, response) => response.end(isSick(url.slice(1)) ? 'die' : 'live'));
  const check = `[ "$(${fetchFrom(port)}$HOSTNAME)" = live ] || { ${CRASH}; }`;
  await ns.create(
    deployment('web', serving(`${check}; httpd -p 8080 -h /etc; while sleep 2; do ${check}; done`), { replicas }),
  );
}

/** Only its first pod is sick. Returns what its buttons send. */
export async function awaitingApproval(stage: Stage, isStillSick = () => true) {
  let first: string;
  await ailing(stage, (pod) => pod === (first ??= pod) && isStillSick());
  const { id, approval } = await stage.incident('Deployment/web', { held: { code: 'awaiting-approval' } });
  return { incident: id, request: approval.id };
}

export const onCall = (desk: () => Desk): Scenario[] => [
  {
    name: 'does not page for a degraded service, pages once when it goes down, and resolves once',
    namespace: 'paging',
    policies: [{ when: CRASH_LOOP, then: { action: 'notify' }, notify: ['pagerduty', 'teams', 'webhook'] }],
    async run(stage) {
      const { ns, expect, incident, aWhile } = stage;
      const { services } = desk();
      const sick = new Set<string>();
      const heardBy = (service: 'teams' | 'webhook', text: RegExp) =>
        eventually(() =>
          expect(services.accepted[service].map((one) => JSON.stringify(one))).toContainEqual(
            expect.stringMatching(text),
          ),
        );
      await ailing(stage, (pod) => sick.has(pod), 2);
      const [first, second] = await ns.readyPods(2);

      sick.add(first.metadata.name);
      await incident('Deployment/web', { impact: 'degraded' });
      await heardBy('teams', /Stuck: Deployment\/web in paging/);
      await aWhile();
      expect(services.pagesOf('paging')).toEqual([]);

      sick.add(second.metadata.name);
      await eventually(() => expect(services.pagesOf('paging')).toEqual(['trigger']));
      sick.clear();
      await heardBy('webhook', /Incident Resolved.*"paging"/);
      await eventually(() => expect(services.pagesOf('paging')).toEqual(['trigger', 'resolve']));
      expect([ns.changes(), services.invalid]).toEqual([[], []]);
    },
  },
  {
    name: 'writes nothing before an approval, takes none from a stranger, and acts once when two people press at once',
    namespace: 'approved',
    policies: [ASKING],
    async run(stage) {
      const { ns, expect, incident, aWhile } = stage;
      const value = await awaitingApproval(stage);
      await desk().press('UEVE', 'approve', value);
      await aWhile();
      expect(ns.writes()).toEqual([]);

      await Promise.all(['UADA', 'UBOB'].map((user) => desk().press(user, 'approve', value)));
      const { timeline } = await incident('Deployment/web', { resolution: 'recovered' });
      expect(ns.changes()).toEqual([expect.stringMatching(/^delete pods\/web-/)]);
      expect(timeline.filter(({ type }) => type === 'approved')).toMatchObject([
        { message: expect.stringMatching(/U(ADA|BOB) in Slack/) },
      ]);
    },
  },
  {
    name: 'does nothing on an approval that comes after the workload has recovered',
    namespace: 'approved-late',
    policies: [ASKING],
    async run(stage) {
      const { ns, expect, incident, aWhile } = stage;
      let isSick = true;
      const value = await awaitingApproval(stage, () => isSick);
      isSick = false;
      await ns.readyPods(1);
      await desk().press('UADA', 'approve', value);
      await incident('Deployment/web', { resolution: 'recovered' });
      await aWhile();
      expect(ns.writes()).toEqual([]);
    },
  },
];
