// Random histories: hints that repeat and arrive out of order, calls that interleave, a death before or after any call,
// writes that land late, pauses and policy edits. Each is played by two functions, or by `run` and its dispatcher.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Hint } from '../../../../shared/model/hint.ts';
import { isPending } from '../../../../shared/model/incident.ts';
import type { Write } from '../../../../shared/model/ports/cluster.ts';
import { policySet } from '../../../support/builders.ts';
import { hintFor, Rig } from '../../../support/engine-rig.ts';
import { LONG_FORM } from '../../../support/long-form.ts';
import { BUDGET, Invariants } from './invariants.ts';
import { life, Worker } from './workers.ts';

const ATTEMPTS = 2;
const WRITE_IS_OVER_IN = 15_000;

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
const CHANGES = ['afflict', 'afflict', 'heal', 'sidecars', 'bad-image', 'release', 'release', 'job', 'job', 'pause', 'resume', 'resume', 'edit'];
const change = fc.oneof(
  { weight: 2, arbitrary: fc.constant({ type: 'nothing', pick: 0 }) },
  fc.record({ type: fc.constantFrom(...CHANGES), pick: fc.nat() }),
);
const turn = fc.record({ change, seconds: fc.constantFrom(1, 5, 20, 45, 70), lives: fc.tuple(life, life) });
type Turn = typeof turn extends fc.Arbitrary<infer T> ? T : never;

class History {
  readonly rig = new Rig([{ name: 'replaced-below', when: { for: '1m' }, then: { action: 'notify' } }]);
  readonly invariants = new Invariants(this.rig);
  private readonly everHinted: Hint[] = [];
  private readonly edits;
  private readonly land: (write: Write) => Promise<unknown>;
  private onTheirWay: { write: Write; sentAt: number }[] = [];
  private process: Worker | undefined;

  constructor(
    private readonly runner: 'functions' | 'run',
    groupBy: string[] | undefined,
  ) {
    const { cluster, table } = this.rig;
    this.edits = editsOf(groupBy);
    this.rig.policies = this.edits[0]!;
    cluster.workload('Deployment', 'web', 'good', { replicas: 3 });
    cluster.workload('Deployment', 'single', 'good', { strategy: 'Recreate' });
    cluster.workload('StatefulSet', 'db', 'good', {
      replicas: 3,
      podManagementPolicy: 'Parallel',
      pod: { sidecar: 'good' },
    });
    cluster.workload('Deployment', 'hopeless', 'crash', { replicas: 3 });
    cluster.workload('Deployment', 'bystander', 'good');
    this.everHinted.push(...cluster.all('Pod').map(hintFor));

    const write = (this.land = cluster.write.bind(cluster));
    cluster.write = (request) => this.invariants.beforeWrite(request).then(() => write(request));
    const transact = table.transact.bind(table);
    table.transact = async (operations) => {
      const isCommitted = await transact(operations);
      if (isCommitted) this.invariants.afterCommit(operations);
      return isCommitted;
    };
  }

  private async apply({ type, pick }: Turn['change']) {
    const { cluster } = this.rig;
    const picked = <T>(options: T[]) => options[pick % options.length]!;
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
    if (type === 'edit') this.rig.policies = picked(this.edits);
    if (type === 'pause' || type === 'resume') await this.rig.setPaused((this.invariants.paused = type === 'pause'));
  }

  private worker() {
    const sendLate = async (write: Write) => {
      await this.invariants.beforeWrite(write);
      this.onTheirWay.push({ write, sentAt: this.rig.cluster.now });
    };
    return new Worker(this.rig, sendLate, this.runner === 'run');
  }

  /** Each write lands as late as it can. */
  private async landWritesBefore(time: number) {
    const landing = this.onTheirWay.filter(({ sentAt }) => sentAt + WRITE_IS_OVER_IN < time);
    this.onTheirWay = this.onTheirWay.filter((write) => !landing.includes(write));
    for (const { write } of landing) await this.land(write);
  }

  async play({ change, seconds, lives }: Turn) {
    const { rig } = this;
    await this.landWritesBefore(this.process?.isDead ? Infinity : rig.cluster.now + seconds * 1000);
    await this.apply(change);
    rig.idle(seconds * 1000);
    await rig.watchHealthy();
    const fresh = rig.hints();
    this.everHinted.push(...fresh);
    const [first, second] = lives.map(({ oldHints }) => [
      ...oldHints.map((at) => this.everHinted[at % this.everHinted.length]!),
      ...fresh,
    ]);

    if (this.runner === 'functions') {
      await Promise.all([this.worker().handle(lives[0], first!), this.worker().handle(lives[1], second!.reverse())]);
      return;
    }
    if (!this.process || this.process.isDead) this.process = this.worker();
    await this.process.dispatch(lives[0], first!);
  }

  /** With no more faults or changes, and a sweep to make up for the hints that died with their workers. */
  async comeToRest() {
    const { rig } = this;
    await this.landWritesBefore(Infinity);
    await this.apply({ type: 'resume', pick: 0 });
    await this.apply({ type: 'edit', pick: 1 });
    const isBusy = async () =>
      (await rig.incidents()).some(
        ({ attempts, held }) =>
          attempts.some(isPending) || ['budget', 'cooldown', 'verifying'].includes(held?.code ?? ''),
      );
    rig.hinting = false;
    for (let quiet = 0, turns = 0; quiet < 3 && turns < 150; turns++) {
      const writes = rig.cluster.writes.length;
      await rig.run('7m', 420_000);
      // The simulated controllers take one step at a time, and an action of several steps waits for them.
      const isActing = (await rig.incidents()).some(({ attempts }) => attempts.some(({ state }) => state === 'acting'));
      if (isActing) await rig.run('100s', 20_000);
      await rig.handle([...rig.cluster.all('Pod'), ...rig.cluster.all('Job')].map(hintFor));
      quiet = (await isBusy()) || rig.cluster.writes.length > writes ? 0 : quiet + 1;
    }
    return !(await isBusy());
  }
}

it.each(['functions', 'run'] as const)(
  'with %s, every invariant holds, each stuck Job is failed and no other, and all comes to rest',
  async (runner) => {
    const actions = new Set<string>();
    const turns = fc.array(turn, { minLength: 10, maxLength: 30 });
    await fc.assert(
      fc.asyncProperty(turns, fc.constantFrom(undefined, ['app']), async (played, groupBy) => {
        const history = new History(runner, groupBy);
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
      { seed: Number(process.env.PODMEDIC_SEED ?? 20260601), numRuns: LONG_FORM ? 400 : 12, endOnFailure: !LONG_FORM },
    );
    expect([...actions].sort()).toEqual(['delete-pod', 'fail-job', 'rollback', 'scale-to-zero']);
  },
  1_800_000,
);
