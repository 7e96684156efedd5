// One stuck workload for each action. None is cured by a new pod, so a forgotten attempt shows as a second one.
import { batchNeedsMemory, memoryLimitOf, needsMemory } from '../scenarios/ailments.ts';
import type { ExpectStatic } from 'vitest';
import type { Incident } from '../../../shared/model/incident.ts';
import { eventually } from '../../support/cluster/api.ts';
import * as manifests from '../../support/cluster/manifests.ts';
import type { Namespace } from '../../support/cluster/namespace.ts';
import { LONG_FORM } from '../../support/long-form.ts';

const { conditionOf, deployment, everyMinute, evidenceOn, IMAGE, imageOf, job, pod, pulling } = manifests;

/** The patch by which podmedic gives up the fields that it changed. */
const disown = (object: string) => `patch ${object}`;

export interface Case {
  /** Also the start of the names of its workloads, by which its policy finds them. */
  action: string;
  kind: string;
  /** In place of a missing image. */
  when?: object;
  step?: object;
  /** In place of one. */
  attempts?: object[];
  /** What its incident comes to look like. */
  end: object;
  /** Returns once the trouble has been caused. */
  cause(ns: Namespace, name: string): Promise<unknown>;
  /** Checks the cluster, and returns the changes that the one attempt is made of. */
  check(ns: Namespace, name: string, incident: Incident, expect: ExpectStatic): Promise<string[]>;
}

export const DELETE_POD: Case = {
  action: 'delete-pod',
  kind: 'Deployment',
  step: { force: true },
  end: { status: 'gave-up' },
  // The second replica is there to be picked by a successor that has lost track of the first.
  cause: (ns, name) => ns.create(deployment(name, pulling(), { replicas: 2 })),
  check: async (ns, name, { attempts }) => [`delete pods/${attempts[0].target.name}`],
};

export const FAIL_JOB: Case = {
  action: 'fail-job',
  kind: 'Job',
  end: { status: 'resolved', resolution: 'contained' },
  cause: (ns, name) => ns.create(job(name, pulling())),
  async check(ns, name, _, expect) {
    await eventually(async () => expect(conditionOf(await ns.get('Job', name), 'Failed')).toBeDefined());
    const pods = (await ns.pods(name)).filter(evidenceOn);
    expect(pods, `the pods that Job/${name} has kept`).toMatchObject([{ status: { phase: 'Failed' } }]);
    const [kept] = pods;
    expect(evidenceOn(kept)).toContain('image-not-found');
    return [`patch jobs/${name}`, `patch pods/${kept.metadata.name}`, `patch jobs/${name}`, disown(`jobs/${name}`)];
  },
};

export const FAIL_POD: Case = {
  action: 'fail-pod',
  kind: 'Pod',
  end: { status: 'resolved', resolution: 'contained' },
  cause: (ns, name) => ns.create(pod(name, pulling(undefined, { restartPolicy: 'Never' }))),
  async check(ns, name, _, expect) {
    expect((await ns.get('Pod', name)).status.phase).toBe('Failed');
    return [`patch pods/${name}`];
  },
};

export const ROLLBACK: Case = {
  action: 'rollback',
  kind: 'Deployment',
  end: { status: 'resolved', resolution: 'recovered' },
  async cause(ns, name) {
    await ns.create(deployment(name, pulling(IMAGE)));
    await ns.readyPods(1, name);
    await ns.rollOut('Deployment', name, pulling());
  },
  async check(ns, name, { attempts }, expect) {
    expect(imageOf(await ns.get('Deployment', name))).toBe(IMAGE);
    expect(attempts[0].change.field).toBe('revision');
    return [`patch deployments/${name}`, disown(`deployments/${name}`)];
  },
};

export const SCALE_TO_ZERO: Case = {
  action: 'scale-to-zero',
  kind: 'Deployment',
  end: { status: 'resolved', resolution: 'contained' },
  cause: (ns, name) => ns.create(deployment(name, pulling(), { replicas: 2 })),
  async check(ns, name, { attempts }, expect) {
    expect((await ns.get('Deployment', name)).spec.replicas).toBe(0);
    // `undo` depends on this, and the cluster no longer knows it.
    expect(attempts[0].change).toEqual({ field: 'replicas', from: 2, to: 0 });
    return [`patch deployments/${name}/scale`, `patch deployments/${name}/status`];
  },
};

export const EVICT_POD: Case = {
  ...DELETE_POD,
  action: 'evict-pod',
  step: {},
  check: async (ns, name, { attempts }) => [`create pods/${attempts[0].target.name}/eviction`],
};

export const SUSPEND_CRONJOB: Case = {
  action: 'suspend-cronjob',
  kind: 'CronJob',
  end: { attempts: [{ state: 'helped' }] },
  // One run, started as `kubectl create job --from` would, so that the test does not wait for the clock.
  async cause(ns, name) {
    const cronJob = everyMinute(name, pulling());
    const [{ apiVersion, kind, metadata }] = await ns.create({
      ...cronJob,
      spec: { ...cronJob.spec, schedule: '0 0 29 2 *' },
    });
    const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid, controller: true }];
    await ns.create(job(`${name}-run`, pulling(), {}, { ownerReferences }));
  },
  async check(ns, name, { attempts }, expect) {
    expect((await ns.get('CronJob', name)).spec.suspend).toBe(true);
    expect(attempts[0].change).toEqual({ field: 'suspend', from: false, to: true });
    return [`patch cronjobs/${name}`, disown(`cronjobs/${name}`)];
  },
};

const FINALIZER = 'example.com/never-removed';

export const REMOVE_FINALIZERS: Case = {
  action: 'remove-finalizers',
  kind: 'Pod',
  when: { symptom: 'terminating' },
  step: { finalizers: [FINALIZER] },
  end: { status: 'resolved' },
  async cause(ns, name) {
    await ns.create(pod(name, pulling(IMAGE), { finalizers: [FINALIZER] }));
    await ns.readyPods(1, name);
    await ns.delete('Pod', name);
  },
  async check(ns, name, _, expect) {
    expect(await ns.find('Pod', name)).toBeUndefined();
    return [`patch pods/${name}`];
  },
};

export const EVERY_CASE = [
  DELETE_POD,
  FAIL_JOB,
  FAIL_POD,
  ROLLBACK,
  SCALE_TO_ZERO,
  EVICT_POD,
  SUSPEND_CRONJOB,
  REMOVE_FINALIZERS,
];
/** In the short form, one action of a single step and one of several. */
export const USUAL_CASES = LONG_FORM ? EVERY_CASE : [DELETE_POD, FAIL_JOB];

const MEMORY = { when: { causes: ['out-of-memory'] }, end: { status: 'gave-up' } };
const FIX = { fixes: ['memory'], maxMemory: '64Mi' };

/** These need a program that is killed for its memory, and play only in the tests that kill podmedic. */
export const MEMORY_CASES: Case[] = [
  {
    ...{ action: 'apply-fix', kind: 'Deployment', ...MEMORY, step: FIX },
    attempts: [{ state: 'failed' }, { sequelTo: { reverses: true } }],
    cause: (ns, name) => ns.create(deployment(name, needsMemory(200))),
    async check(ns, name, _, expect) {
      expect(memoryLimitOf(await ns.get('Deployment', name))).toBe('32Mi');
      return Array(2)
        .fill([`patch deployments/${name}`, disown(`deployments/${name}`)])
        .flat();
    },
  },
  {
    ...{ action: 'resize-pod', kind: 'Deployment', ...MEMORY, step: { maxMemory: '64Mi' } },
    cause: (ns, name) => ns.create(deployment(name, needsMemory(200), { replicas: 2 })),
    async check(ns, name, { attempts }, expect) {
      expect((await ns.pods(name)).map(memoryLimitOf).sort()).toEqual(['32Mi', '64Mi']);
      // How many writes it takes depends on when the container runs. No two ask for the same.
      const asked = new Set(ns.writes().map(({ body }) => JSON.stringify(body)));
      return Array(asked.size).fill(`patch pods/${attempts[0].target.name}/resize`);
    },
  },
  {
    ...{ action: 'rerun-job', kind: 'Job', ...MEMORY, when: { symptom: 'job-failed' }, step: FIX },
    cause: (ns, name) => ns.create(job(name, batchNeedsMemory(200), { backoffLimit: 0 })),
    async check(ns, name, { attempts: [{ creates }] }, expect) {
      expect(await ns.pods(name)).toHaveLength(2);
      return [`create jobs/${creates.name}`, `patch jobs/${name}`, `patch jobs/${creates.name}`];
    },
  },
];
