// CronJobs and custom owners, whose members no selector finds.
import { describe, expect, it } from 'vitest';
import { Engine } from '../../../shared/engine/engine.ts';
import { cannotStartPolicy, ownedBy, restartPolicy, timestamp } from '../../support/builders.ts';
import { readsOf } from '../../support/crowd.ts';
import { hintFor, Rig } from '../../support/engine-rig.ts';

const TELL = { name: 'tell', when: { for: '1m' }, then: { action: 'notify' } };
const wholeLists = (reads: string[], kind: string) => reads.filter((read) => read === `list ${kind}`).length;

function workflow(rig: Rig, name: string, image: string) {
  const owner = rig.cluster.add({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Workflow', metadata: { name } });
  const addPod = (pod: string, as: string) =>
    rig.cluster.pod(pod, as, { metadata: { ownerReferences: ownedBy(owner) } });
  return { owner, addPod, pod: addPod(`${name}-a`, image) };
}

function amongWorkflows(policy: object) {
  const rig = new Rig([policy]);
  for (let index = 0; index < 100; index++) workflow(rig, `other${index}`, 'good');
  return { rig, ...workflow(rig, 'flow', 'crash') };
}

function amongCronJobs(policy: object) {
  const rig = new Rig([policy]);
  for (let index = 0; index < 30; index++)
    rig.cluster.trigger(rig.cluster.workload('CronJob', `other${index}`, 'finishes'));
  const cronJob = rig.cluster.workload('CronJob', 'nightly', 'missing');
  return { rig, cronJob, job: rig.cluster.trigger(cronJob) };
}

describe('among many workflows', () => {
  it('a look reads its own pods alone, also in a worker that has just started', async () => {
    const { rig } = amongWorkflows(TELL);
    await rig.run('2m', 20_000);
    const reads = readsOf(rig);
    await new Engine(rig.options()).pass((await rig.incident()).scope);
    expect(reads.filter((read) => read.startsWith('list Pod') || read.includes('other'))).toEqual([
      'list Pod metadata.name=flow-a',
    ]);
  });

  it('a pod that falls ill is found, though no list has shown it', async () => {
    const { rig, addPod } = amongWorkflows(TELL);
    await rig.run('2m', 20_000);
    addPod('flow-b', 'missing');
    await rig.run('20s', 10_000);
    expect((await rig.incident()).pods).toEqual(['flow-a', 'flow-b']);
  });

  it('the successor of a pod that has gone is found, though its owner has not changed', async () => {
    const { rig, addPod, pod } = amongWorkflows(TELL);
    await rig.run('2m', 20_000);
    rig.cluster.remove(pod);
    addPod('flow-b', 'good');
    await rig.run('4m', 20_000);
    expect((await rig.incident()).resolution).toBe('recovered');
  });

  it('a pass that acts has listed them all afresh before it saves its evidence', async () => {
    const { rig } = amongWorkflows(restartPolicy({ allow: ['bare-pod'] }));
    await rig.run('40s', 20_000);
    const reads = readsOf(rig);
    let listed = 0;
    rig.whileSavingEvidence(() => (listed = wholeLists(reads, 'Pod')));
    await rig.run('20s', 20_000);
    expect([listed, rig.writes()]).toEqual([1, ['force-delete flow-a']]);
  });
});

describe('among many CronJobs', () => {
  it('a look reads its own Jobs alone', async () => {
    const { rig, job } = amongCronJobs(TELL);
    await rig.run('2m', 20_000);
    const reads = readsOf(rig);
    await new Engine(rig.options()).pass((await rig.incident()).scope);
    expect(reads.filter((read) => /^list (Job|Pod)/.test(read))).toEqual([
      `list Pod metadata.name=${rig.cluster.podsOf('nightly')[0].metadata.name}`,
      `list Job metadata.name=${job.metadata.name}`,
    ]);
  });

  it('a run that fails between two lists is explained by its pod', async () => {
    const { rig } = amongCronJobs(TELL);
    const quick = rig.cluster.workload('CronJob', 'quick', 'fails');
    rig.idle('1m');
    await rig.handle(rig.hints());
    // No time passes, so the lists of that pass are still shared.
    const job = rig.cluster.trigger(quick);
    rig.cluster.step();
    const [pod] = rig.cluster.podsOf('quick');
    const terminated = { reason: 'OOMKilled', exitCode: 137 };
    rig.cluster.edit(pod, { status: { phase: 'Failed', containerStatuses: [{ name: 'app', state: { terminated } }] } });
    const failed = {
      type: 'Failed',
      status: 'True',
      reason: 'BackoffLimitExceeded',
      lastTransitionTime: timestamp(rig.cluster.now),
    };
    rig.cluster.edit(job, { status: { active: 0, conditions: [failed] } });
    await rig.handle([hintFor(job)]);
    expect((await rig.incidents()).find(({ scope }) => scope.name === 'quick')?.cause).toBe('out-of-memory');
  });

  it('nothing is done to a run once a later one has succeeded that no stored name leads to', async () => {
    const { rig, cronJob } = amongCronJobs(cannotStartPolicy({ action: 'suspend-cronjob' }, { when: { for: '5m' } }));
    await rig.run('2m', 20_000);
    // As "kubectl create job --from" makes one: the CronJob itself does not change.
    rig.cluster.trigger(cronJob).spec.template.spec.containers[0].image = 'finishes';
    await rig.run('5m', 20_000);
    expect([(await rig.incident()).held?.code, rig.writes()]).toEqual(['later-run-succeeded', []]);
  });
});
