// Random histories of the actions that fix, resize, rerun and quarantine.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseQuantity } from '../../../../shared/model/kubernetes/quantity.ts';
import { isQuarantined } from '../../../../shared/model/quarantine.ts';
import { lineageOf } from '../../../../shared/model/rerun.ts';
import { policySet } from '../../../support/builders.ts';
import { ARGO } from '../../guards/cases.ts';
import { History, RUNS, turnsOf, type World } from './history.ts';
import { BUDGET } from './invariants.ts';

const MOST = 256;
const RERUNS = 2;
const sized = { maxMemory: `${MOST}Mi`, attempts: 5 };
const POLICIES = [
  { name: 'node', when: { remedy: 'other-node', for: '30s' }, then: { action: 'quarantine-node', lasts: '20m' } },
  {
    name: 'jobs',
    when: { symptom: 'job-failed' },
    then: { action: 'rerun-job', fixes: 'memory', ...sized, attempts: RERUNS },
  },
  {
    name: 'memory',
    when: { remedy: 'fix', restarts: 2 },
    then: [
      { action: 'apply-fix', fixes: 'memory', ...sized },
      { action: 'resize-pod', ...sized },
    ],
  },
];
const limits = { actionsPerHour: BUDGET, settle: '30s', cooldown: '30s' };
const enforced = policySet(POLICIES, { limits });
const pod = { limit: '64Mi' };

const world: World = {
  edits: [enforced, enforced, policySet(POLICIES, { limits, mode: 'dry-run' })],
  populate(cluster) {
    cluster.workload('Deployment', 'bystander', 'needs:10', { pod });
    cluster.workload('Deployment', 'web', 'needs:200', { pod, replicas: 2 });
    cluster.workload('Deployment', 'greedy', 'needs:999', { pod });
    cluster.workload('Deployment', 'argo', 'needs:100', { pod, replicas: 2, metadata: ARGO });
    for (const name of ['node-2', 'node-3']) cluster.node(name);
  },
  change(cluster, type, picked) {
    const name = `w${cluster.objects.size}x${cluster.now}`;
    if (type === 'job')
      cluster.workload('Job', name, picked(['needs:100', 'needs:999', 'fails']), { pod, backoffLimit: 0 });
    if (type === 'replace') cluster.remove(picked(cluster.podsOf('argo')));
    const prefers = picked(['node-2', 'node-3']);
    if (type !== 'bad-node' || cluster.badNodes.has(prefers)) return;
    cluster.badNodes.set(prefers, cluster.now);
    for (const app of ['a', 'b']) cluster.workload('Deployment', app + name, 'good', { pod: { labels: { prefers } } });
  },
};

const limitOf = ({ spec }: any) =>
  parseQuantity((spec.template?.spec ?? spec).containers[0].resources.limits?.memory ?? '0') / 2 ** 20;

it.each(['functions', 'run'] as const)(
  'with %s, no size passes its maximum, no work runs twice, one node is taken at a time, and what did not help is put back',
  async (runner) => {
    const actions = new Set<string>();
    await fc.assert(
      fc.asyncProperty(turnsOf(['job', 'job', 'replace', 'bad-node', 'bad-node']), async (played) => {
        const history = new History(runner, world);
        const { rig, invariants } = history;
        const { cluster } = rig;
        for (const one of played) {
          await history.play(one);
          expect(cluster.all('Node').filter(isQuarantined).length).toBeLessThan(2);
        }
        expect(await history.comeToRest()).toBe(true);
        await rig.run('1h', 300_000);
        expect(invariants.faults).toEqual([]);
        for (const { action } of invariants.begun.values()) actions.add(action);

        const templates = cluster.all('Deployment').slice(0, 4).map(limitOf);
        expect(templates).toEqual([64, MOST, 64, 64]);
        expect(cluster.podsOf('argo').map(limitOf)).toEqual([128, 128]);
        expect(Math.max(...cluster.all('Pod').map(limitOf))).toBeLessThanOrEqual(MOST);
        expect(rig.writes().filter((write) => write.includes('bystander'))).toEqual([]);
        expect(cluster.all('Node').filter(isQuarantined)).toEqual([]);
        for (const { metadata, spec } of cluster.all('Job').filter((job) => !lineageOf(job))) {
          const reruns = cluster.all('Job').filter((job) => lineageOf(job)?.first.uid === metadata.uid);
          expect(reruns).toHaveLength(spec.template.spec.containers[0].image === 'needs:100' ? 1 : RERUNS);
        }
      }),
      RUNS,
    );
    expect([...actions].sort()).toEqual(['apply-fix', 'delete-pod', 'quarantine-node', 'rerun-job', 'resize-pod']);
  },
  1_800_000,
);
