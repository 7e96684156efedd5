import { eventually } from '../../support/cluster/api.ts';
import {
  CRASH,
  daemonSet,
  deployment,
  IMAGE,
  imageOf,
  pulling,
  running,
  statefulSet,
} from '../../support/cluster/manifests.ts';
import { ROLL_BACK_BAD_IMAGES } from './rollback.ts';
import { CRASH_LOOP, type Scenario } from './scenario.ts';
import { LIFTABLE_GUARDS } from '../../../shared/model/policy.ts';

/** Each of these has stopped its last good pod by the time the bad one sticks. */
const REPLACED_IN_PLACE = [
  { workload: statefulSet('web', pulling(IMAGE)), changes: ['patch statefulsets/web', 'delete pods/web-0'] },
  { workload: daemonSet('web', pulling(IMAGE)), changes: ['patch daemonsets/web'] },
  {
    workload: deployment('web', pulling(IMAGE), { strategy: { type: 'Recreate' } }),
    changes: ['patch deployments/web'],
  },
];

export const REVISIONS: Scenario[] = [
  ...REPLACED_IN_PLACE.map(({ workload, changes }): Scenario => ({
    name: `rolls a ${workload.kind} back to a revision that has no pod left, but was seen to run well`,
    namespace: `back-${workload.kind.toLowerCase()}`,
    policies: [ROLL_BACK_BAD_IMAGES],
    async run({ ns, expect, incident, seenHealthy, cli }) {
      const [good] = await ns.create(workload);
      await seenHealthy(1);
      const bad = await ns.rollOut(good.kind, 'web', pulling());

      const { id } = await incident(`${good.kind}/web`, { status: 'resolved', attempts: [{ state: 'helped' }] });
      expect((await ns.readyPods(1)).map(imageOf)).toEqual([IMAGE]);
      expect((await ns.get(good.kind, 'web')).spec).toEqual(good.spec);
      expect(ns.changes()).toEqual(changes);

      expect(await cli('undo', id)).toMatchObject({ code: 0 });
      expect((await ns.get(good.kind, 'web')).spec).toEqual(bad.spec);
    },
  })),
  {
    name: 'replaces the stuck pod of an OnDelete DaemonSet that it rolls back',
    namespace: 'on-delete',
    policies: [ROLL_BACK_BAD_IMAGES],
    async run({ ns, expect, incident, seenHealthy }) {
      await ns.create(daemonSet('web', pulling(IMAGE), { updateStrategy: { type: 'OnDelete' } }));
      await seenHealthy(1);
      await ns.rollOut('DaemonSet', 'web', pulling());
      await eventually(async () => expect((await ns.get('DaemonSet', 'web')).status.observedGeneration).toBe(2));
      await ns.delete('Pod', (await ns.pods())[0].metadata.name);

      await incident('DaemonSet/web', { status: 'resolved', attempts: [{ state: 'helped' }] });
      expect((await ns.readyPods(1)).map(imageOf)).toEqual([IMAGE]);
      expect(ns.changes()).toEqual(['patch daemonsets/web', expect.stringMatching(/^delete pods\/web-/)]);
    },
  },
  {
    name: 'keeps an incident open under a new revision that can make no pod',
    namespace: 'no-better',
    policies: [{ when: ROLL_BACK_BAD_IMAGES.when, then: { action: 'notify' } }],
    async run({ ns, expect, incident, aWhile }) {
      await ns.create(deployment('web', pulling(), { strategy: { type: 'Recreate' } }));
      await incident('Deployment/web', { status: 'open' });
      await ns.rollOut('Deployment', 'web', pulling(IMAGE, { serviceAccountName: 'late' }));
      await incident('Deployment/web', {
        timeline: expect.arrayContaining([expect.objectContaining({ type: 'replaced' })]),
      });
      await aWhile();
      expect([await ns.pods(), (await incident('Deployment/web')).status]).toEqual([[], 'open']);

      await ns.rollOut('Deployment', 'web', pulling(IMAGE, { serviceAccountName: 'default' }));
      await incident('Deployment/web', { status: 'resolved', resolution: 'superseded' });
    },
  },
  {
    name: 'does not scale a StatefulSet whose claims would go with its pods',
    namespace: 'claims',
    policies: [{ when: { for: '5s' }, then: { action: 'scale-to-zero', allow: [...LIFTABLE_GUARDS] } }],
    async run({ ns, expect, incident, aWhile }) {
      const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
      await ns.create(
        statefulSet('db', pulling(), {
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
          persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
        }),
      );
      await incident('StatefulSet/db', { held: { code: 'irreversible' } });
      await aWhile();
      expect(ns.changes()).toEqual([]);
      expect((await ns.get('PersistentVolumeClaim', 'data-db-0')).metadata.deletionTimestamp).toBeUndefined();
    },
  },
  {
    name: 'refuses to undo a scaling that somebody has changed since',
    namespace: 'overtaken',
    policies: [{ when: CRASH_LOOP, then: { action: 'scale-to-zero' } }],
    async run({ ns, expect, incident, cli }) {
      await ns.create(deployment('web', running(CRASH), { replicas: 2 }));
      const { id } = await incident('Deployment/web', { status: 'resolved', resolution: 'contained' });
      await eventually(async () => expect(await ns.pods()).toEqual([]));
      await ns.patch('Deployment', 'web', { spec: { replicas: 1, template: { spec: pulling(IMAGE) } } });

      expect(await cli('undo', id)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('since') });
      expect((await ns.get('Deployment', 'web')).spec.replicas).toBe(1);
    },
  },
];
