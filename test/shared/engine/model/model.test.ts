// Random histories of the actions that remove, contain and roll back.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { policySet } from '../../../support/builders.ts';
import { Simulation } from '../../../support/simulation.ts';
import { History, RUNS, turnsOf, type World } from './history.ts';
import { BUDGET } from './invariants.ts';

const ATTEMPTS = 2;

function editsOf(groupBy: string[] | undefined) {
  const jobs = { name: 'jobs', match: { kinds: ['Job'] }, when: { for: '30s' }, then: { action: 'fail-job' } };
  const restart = { action: 'delete-pod', force: true, attempts: ATTEMPTS };
  const pods = (then: object) => ({ name: 'pods', when: { symptom: 'crash-loop', restarts: 2 }, then, groupBy });
  const images = { name: 'images', when: { symptom: 'image-pull', for: '30s' }, then: { action: 'rollback' } };
  const limits = { actionsPerHour: BUDGET, settle: '30s', cooldown: '30s' };
  return [
    policySet([jobs, pods(restart), images], { limits }),
    policySet([jobs, pods(groupBy ? restart : [restart, { action: 'scale-to-zero' }]), images], { limits }),
    policySet([jobs, pods({ action: 'notify' })], { limits }),
    policySet([jobs, pods(restart), images], { limits, mode: 'dry-run' }),
  ];
}

const JOBS = [['missing'], ['huge'], ['retried'], ['good', 'crash'], ['good', 'missing'], ['crash', 'good']];
const RELEASES = [
  ['crash:2', null],
  ['huge', null],
  ['good:2', null],
  ['good:3', 'absent'],
];

// prettier-ignore
const CHANGES = ['afflict', 'afflict', 'heal', 'sidecars', 'bad-image', 'release', 'release', 'job', 'job'];
function populate(cluster: Simulation) {
  cluster.workload('Deployment', 'web', 'good', { replicas: 3 });
  cluster.workload('Deployment', 'single', 'good', { strategy: 'Recreate' });
  cluster.workload('StatefulSet', 'db', 'good', {
    replicas: 3,
    podManagementPolicy: 'Parallel',
    pod: { sidecar: 'good' },
  });
  cluster.workload('Deployment', 'hopeless', 'crash', { replicas: 3 });
  cluster.workload('Deployment', 'bystander', 'good');
}

const change: World['change'] = (cluster, type, picked, pick) => {
  const [web, single] = cluster.all('Deployment');
  const pods = ['web', 'single', 'db'].flatMap((name) => cluster.podsOf(name));
  const pod = picked(pods.filter(({ spec }) => spec.containers[0].image.startsWith('good')));
  if (type === 'afflict' && pod) cluster.afflict(pod);
  if (type === 'heal' && pod) cluster.afflict(pod, 'good');
  if (type === 'sidecars') for (const member of cluster.podsOf('db')) cluster.afflict(member, 'crash', 'proxy');
  if (type === 'bad-image') cluster.setImage(web, `missing:${pick % 3}`);
  if (type === 'release') {
    const [image, serviceAccountName] = picked(RELEASES);
    cluster.setImage(single, image!);
    cluster.edit(single, { spec: { template: { spec: { serviceAccountName } } } });
  }
  if (type === 'job') {
    const [image, sidecar] = picked(JOBS);
    const pod = { sidecar, restartPolicy: 'OnFailure' };
    cluster.workload('Job', `job${cluster.objects.size}x${cluster.now}`, image!, { parallelism: 2, pod });
  }
};

it.each(['functions', 'run'] as const)(
  'with %s, every invariant holds, each stuck Job is failed and no other, and all comes to rest',
  async (runner) => {
    const actions = new Set<string>();
    await fc.assert(
      fc.asyncProperty(turnsOf(CHANGES), fc.constantFrom(undefined, ['app']), async (played, groupBy) => {
        const history = new History(runner, { edits: editsOf(groupBy), populate, change });
        const { rig, invariants } = history;
        for (const one of played) await history.play(one);
        expect(invariants.faults).toEqual([]);
        expect(await history.comeToRest()).toBe(true);
        expect(invariants.faults).toEqual([]);

        const begun = [...invariants.begun.values()];
        for (const { action } of begun) actions.add(action);
        expect(begun.filter(({ app }) => app === 'bystander')).toEqual([]);
        expect(begun.filter(({ app, action }) => app === 'hopeless' && action === 'delete-pod')).toHaveLength(ATTEMPTS);
        for (const { spec, status } of rig.cluster.all('Job')) {
          const isStuck = !['good', 'retried'].includes(spec.template.spec.containers[0].image);
          expect(status.conditions?.[0].type).toBe(isStuck ? 'Failed' : undefined);
        }
        const unexplained = (await rig.incidents()).filter(
          ({ status, held, told }) => status === 'open' && !held && !told.once.includes('replaced'),
        );
        expect(unexplained).toEqual([]);
      }),
      RUNS,
    );
    expect([...actions].sort()).toEqual(['delete-pod', 'fail-job', 'rollback', 'scale-to-zero']);
  },
  1_800_000,
);
