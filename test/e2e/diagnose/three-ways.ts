// Reads the same faults from the cluster, from `kubectl get -o json`, and from `kubectl describe`.
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { call, create, eventually, kubectl, pathOf } from '../../support/cluster/api.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { podmedic } from '../../support/cluster/podmedic.ts';
import { testBedFolder } from '../../support/cluster/testbed.ts';

export interface Fault {
  /** As in `unschedulable/taint`. */
  answer: string;
  /** The first is the workload. The others are made before it. */
  objects: any[];
  /** For a fault that would reach its neighbours. */
  namespace?: string;
  /** Once the workload exists. */
  then?(namespace: Namespace): Promise<unknown>;
  /** The answer that is left where `kubectl describe` does not show what decides it. */
  inText?: string;
}

const WAYS = ['live', 'json', 'describe'] as const;
const KINDS = 'pods,deployments,replicasets,statefulsets,services,pvc,pv,storageclasses,quota,nodes';
const OUTSIDE_NAMESPACES = /^(?:Node|PersistentVolume|StorageClass|ValidatingAdmissionPolicy\w*)$/;

const nameOf = ({ objects }: Fault): string => objects[0].metadata.name;

async function saveLogs(folder: string, namespace: Namespace) {
  const limit = pLimit(2);
  const saved = (await namespace.pods()).flatMap(({ metadata: { name }, status }) =>
    (status.containerStatuses ?? [])
      .filter(({ restartCount, ready, state }) => restartCount > 0 || (state.running && !ready))
      .flatMap(({ name: container }) =>
        [container, `${container}-previous`].map((file) => ({ name, container, file })),
      ),
  );
  await limit.map(saved, async ({ name, container, file }) => {
    const args = ['-n', namespace.name, 'logs', name, '-c', container, `--previous=${file !== container}`];
    const log = await kubectl(args).catch(() => undefined);
    await mkdir(join(folder, namespace.name, name), { recursive: true });
    if (log !== undefined) await writeFile(join(folder, namespace.name, name, `${file}.log`), log);
  });
}

async function inputFor(way: (typeof WAYS)[number], namespaces: Namespace[]): Promise<string> {
  if (way === 'live') return '-A';
  const folder = await mkdtemp(join(testBedFolder(), way));
  const args = way === 'json' ? ['get', `${KINDS},events`, '-A', '-o', 'json'] : ['describe', KINDS, '-A'];
  await writeFile(join(folder, 'cluster.txt'), await kubectl(args));
  for (const namespace of namespaces) await saveLogs(folder, namespace);
  return folder;
}

/** Call it inside `describe`. */
export function sameAnswerThreeWays(home: string, faults: Fault[]) {
  const namespaces = [...new Set(faults.map(({ namespace = home }) => namespace))].map((name) => new Namespace(name));
  const seen = new Map(faults.map((fault) => [fault, { live: new Set(), json: new Set(), describe: new Set() }]));
  const wanted = (fault: Fault, way: string) => (way === 'describe' && fault.inText) || fault.answer;
  const lastFindings = new Map<Fault, object>();

  async function look(way: (typeof WAYS)[number]) {
    const { stdout, stderr } = await podmedic(['diagnose', await inputFor(way, namespaces), '--eager', '-o', 'json']);
    const { findings } = JSON.parse(stdout || expect.unreachable(stderr));
    for (const [fault, answers] of seen) {
      const found = findings.filter(({ workload }) => workload.endsWith(`/${nameOf(fault)}`));
      if (!answers[way].has(wanted(fault, way))) lastFindings.set(fault, { way, found });
      // Between two crashes the evidence can say less. It may never say something else.
      for (const { cause, subcause } of found)
        if (subcause ?? cause === wanted(fault, way)) answers[way].add(subcause ? `${cause}/${subcause}` : cause);
    }
    expect(faults.filter((fault) => !seen.get(fault)[way].has(wanted(fault, way)))).toEqual([]);
  }

  beforeAll(async () => {
    await Promise.all(namespaces.map((namespace) => namespace.open()));
    const made = faults.map(async ({ namespace: name = home, objects: [workload, ...others], then }) => {
      const namespace = new Namespace(name);
      for (const object of [...others, workload]) {
        if (object.kind === 'Namespace') await call('PATCH', `/api/v1/namespaces/${name}`, object);
        else await (OUTSIDE_NAMESPACES.test(object.kind) ? create(object) : namespace.create(object));
      }
      await then?.(namespace);
    });
    await Promise.all(made);
    // Each test below says what is missing, if these give up.
    for (const way of WAYS) await eventually(() => look(way), 150_000).catch(() => undefined);
  }, 600_000);

  afterAll(async () => {
    await Promise.all(namespaces.map((namespace) => namespace.close()));
    const shared = faults.flatMap(({ objects }) => objects).filter(({ kind }) => OUTSIDE_NAMESPACES.test(kind));
    for (const object of shared) await call('DELETE', `${pathOf(object)}/${object.metadata.name}`);
  });

  it.each(faults.map((fault) => [nameOf(fault), fault.answer, fault] as const))('%s is %s', (_, __, fault) => {
    const answers = WAYS.map((way) => [way, [...seen.get(fault)[way]]]);
    expect(answers, JSON.stringify(lastFindings.get(fault))).toEqual(WAYS.map((way) => [way, [wanted(fault, way)]]));
  });
}
