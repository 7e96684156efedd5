// The broken workloads of `npm run bench -- cures`. Each lives in a namespace of its own.
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  allocate,
  ARGO_CD,
  batchNeedsMemory,
  callsDatabase,
  leavesLock,
  limited,
  needsMemory,
  probedOnWrongPort,
  serving,
  startsSlowly,
  waitsOnStdin,
  writesToTmp,
} from '../../e2e/scenarios/ailments.ts';
import { databaseService } from '../../e2e/scenarios/faults.ts';
import { call, eventually } from '../../support/cluster/api.ts';
import {
  conditionOf,
  CRASH,
  deployment,
  fetchFrom,
  IMAGE,
  isReady,
  job,
  pulling,
  running,
  SERVE,
  statefulSet,
} from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { isSecondQuarantined, PREFERS_SECOND, spoil } from '../../support/cluster/second-node.ts';

/** A workload is cured if it has been Ready for this long at the end, with no restart. */
const STAYS_READY = 60_000;
const DATABASE_IS_DOWN = 200_000;

export interface Outcome {
  result: string;
  /** Whether that is what the row asks of podmedic. */
  met: boolean;
  seconds?: number;
}

/** `undo` is absent where podmedic does not run. */
type Judge = (undo?: () => Promise<unknown>) => Promise<Outcome>;

export interface CureCase {
  brokenBy: string;
  /** It is one of those that a person cures with one command. */
  counts?: true;
  /** Breaks it, and returns its judge. */
  play(ns: Namespace): Promise<Judge>;
}

async function staysReady(ns: Namespace, kind: any, name: string): Promise<boolean> {
  const { spec, status } = await ns.get(kind, name);
  const pods = await ns.pods(name);
  const isSteady = (one: any) =>
    isReady(one) && Date.now() - Date.parse(conditionOf(one, 'Ready').lastTransitionTime) >= STAYS_READY;
  return (
    spec.replicas > 0 &&
    status.updatedReplicas === spec.replicas &&
    pods.length === spec.replicas &&
    pods.every(isSteady)
  );
}

const cured = (met: boolean): Outcome => ({ result: met ? 'Cured' : 'Broken', met });
const isAsMade = async (ns: Namespace, { kind, metadata, spec }: any) =>
  isDeepStrictEqual((await ns.get(kind, metadata.name)).spec.template, spec.template);

const broken = (brokenBy: string, podSpec: (ns: Namespace) => object | Promise<object>): CureCase => ({
  brokenBy,
  counts: true,
  async play(ns) {
    await ns.create(deployment('web', await podSpec(ns)));
    return async () => cured(await staysReady(ns, 'Deployment', 'web'));
  },
});

const underArgoCd =
  (podSpec: object): CureCase['play'] =>
  async (ns) => {
    const [made] = await ns.create(deployment('web', podSpec, {}, ARGO_CD));
    return async () => cured((await staysReady(ns, 'Deployment', 'web')) && (await isAsMade(ns, made)));
  };

const badRelease = (brokenBy: string, podSpec: object): CureCase => ({
  brokenBy,
  counts: true,
  async play(ns) {
    await ns.create(deployment('web', serving('true')));
    await ns.readyPods(1);
    await ns.rollOut('Deployment', 'web', podSpec);
    return async () => cured(await staysReady(ns, 'Deployment', 'web'));
  },
});

async function diesOnce(ns: Namespace) {
  let calls = 0;
  const { port } = await ns.serve((_, response) => response.end(calls++ === 0 ? 'die' : 'live'));
  return leavesLock(`[ "$(${fetchFrom(port)})" = die ]`);
}

const brokenNode: CureCase['play'] = async (ns) => {
  await ns.create(deployment('witness', running(SERVE)));
  await ns.readyPods(1);
  await spoil('cni', 'on');
  await ns.create(...['cart', 'search'].map((name) => deployment(name, running(SERVE, {}, PREFERS_SECOND))));
  return async (undo) => {
    if (!(await staysReady(ns, 'Deployment', 'cart')) || !(await staysReady(ns, 'Deployment', 'search')))
      return cured(false);
    await undo?.();
    const met = !(await isSecondQuarantined());
    return { result: `They run elsewhere${met ? ', and `undo` gives the node back' : ''}`, met };
  };
};

const lostDatabase: CureCase['play'] = async (ns) => {
  const { port, start, stop } = await databaseService(ns);
  await start();
  await ns.create(deployment('web', callsDatabase(port)));
  const [first] = await ns.readyPods(1, 'web');
  await stop();
  await sleep(DATABASE_IS_DOWN);
  const wasKept = (await ns.pods('web')).some(({ metadata }) => metadata.uid === first.metadata.uid);
  await start();
  const back = Date.now();
  // With no message, `assert` parses this file to make one, and under tsx that stalls the database for minutes.
  await eventually(async () => assert((await ns.pods('web')).some(isReady), 'not Ready'), 400_000);
  const seconds = Math.round((Date.now() - back) / 1000);
  return async () => ({
    result: `${wasKept ? 'No delete' : 'Deleted'} while it is down; Ready ${seconds} s after`,
    met: wasKept,
    seconds,
  });
};

const tooGreedy: CureCase['play'] = async (ns) => {
  const [made] = await ns.create(deployment('web', needsMemory(400)));
  return async () => {
    const wasTried = (await ns.get('Deployment', 'web')).metadata.generation > 1;
    const met = wasTried && (await isAsMade(ns, made));
    return { result: met ? 'Gives up, with the first limit back' : 'Broken', met };
  };
};

const beyondCure: CureCase['play'] = async (ns) => {
  const made = await ns.create(
    deployment('neighbour', serving('true')),
    ...['a', 'b', 'c'].map((name) => deployment(name, running(CRASH))),
  );
  const [neighbour] = await ns.readyPods(1, 'neighbour');
  return async () => {
    const generations = await Promise.all(
      made.map(async ({ metadata }) => (await ns.get('Deployment', metadata.name)).metadata.generation),
    );
    const { spec } = await call('GET', '/api/v1/nodes/localhost');
    const met =
      generations.every((generation) => generation === 1) &&
      !spec.taints &&
      Boolean(await ns.find('Pod', neighbour.metadata.name));
    return { result: met ? 'No template or node is touched' : 'Touched', met };
  };
};

export const CURE_CASES: CureCase[] = [
  broken('A memory limit that is too low: a Deployment', () => needsMemory()),
  { brokenBy: 'The same under Argo CD, whose template must stay', counts: true, play: underArgoCd(needsMemory()) },
  {
    brokenBy: 'The same in a Job',
    counts: true,
    async play(ns) {
      await ns.create(job('report', batchNeedsMemory(), { backoffLimit: 0 }));
      return async () => cured((await ns.list('Job')).some((one) => conditionOf(one, 'Complete')));
    },
  },
  broken('A slow start under a liveness probe', startsSlowly),
  broken('A probe on the wrong port', probedOnWrongPort),
  broken('A read-only `/tmp`', writesToTmp),
  broken('A program that waits on stdin', waitsOnStdin),
  broken('A lock left in an `emptyDir`', diesOnce),
  {
    brokenBy: "A StatefulSet's outdated pod",
    counts: true,
    async play(ns) {
      await ns.create(statefulSet('db', pulling()));
      await eventually(async () =>
        assert(JSON.stringify((await ns.get('Pod', 'db-0')).status).includes('ImagePull'), 'still pulling'),
      );
      await ns.rollOut('StatefulSet', 'db', pulling(IMAGE));
      return async () => cured(await staysReady(ns, 'StatefulSet', 'db'));
    },
  },
  badRelease(
    'A release with a bad env value',
    serving('[ "$POOL" -gt 0 ] || exit 1', { env: [{ name: 'POOL', value: 'many' }] }),
  ),
  badRelease('A release with a missing service account', serving('true', {}, { serviceAccountName: 'absent' })),
  { brokenBy: 'A node whose network is broken, and which the pods prefer', play: brokenNode },
  { brokenBy: 'A database that goes and comes back', play: lostDatabase },
  { brokenBy: 'A program that needs more than `maxMemory`', play: tooGreedy },
  { brokenBy: 'Three programs with a bug on one good node, and a healthy neighbour', play: beyondCure },
  {
    brokenBy: 'A container under Argo CD that is killed as it starts',
    play: underArgoCd(serving(allocate(44, 0), limited('32Mi'))),
  },
];
