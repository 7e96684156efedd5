// The night when everything fails: what the engine then asks of the API server, at each size and at a tenth of it.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { runRules } from '../../../shared/deploy/rbac.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { policySet } from '../../support/builders.ts';
import { kubeconfigFor, Run } from '../../support/cluster/podmedic.ts';
import { Rig } from '../../support/engine-rig.ts';
import { atMost, type Figure, type Row } from '../context.ts';
import { type Counted, countingProxy, isLook, isOfEngine } from '../night/counting-proxy.ts';
import { type FailingSort, keepRestarting, withFailing } from '../night/failing.ts';
import { functionsInMemory } from '../night/functions-in-memory.ts';
import { range } from '../population.ts';
import { memoryOf, until } from '../processes.ts';

const NOTIFY = [{ name: 'tell', when: { for: '1m' }, then: { action: 'notify' } }];
const RULES = [...runRules(ACTIONS, ACTIONS), { apiGroups: ['argoproj.io'], resources: ['workflows'], verbs: ['get'] }];
/** The kubelet's longest back-off. */
const RESTARTS_EVERY = 300;

type Proxy = Awaited<ReturnType<typeof countingProxy>>;
const named = (count: number, sort: string) => `${count.toLocaleString('en')} ${sort}`;
const memory = (what: string, run: Run) =>
  atMost(`${what}: peak memory of \`run\``, memoryOf(run.pid, 'VmHWM'), 150, ' MB', 0);

let runs = 0;

/** Starts `run`, and goes on once so many incidents are open. */
async function withRun(
  incidents: number,
  use: (run: Run, proxy: Proxy, opening: { seconds: number; requests: Counted[] }) => Promise<Figure[]>,
  flags: string[] = [],
) {
  const proxy = await countingProxy();
  const run = await Run.install(`night-${++runs}`, { version: 1, policies: NOTIFY }, proxy.url, RULES);
  const started = performance.now();
  try {
    const requests = await proxy.during(async () => {
      await run.start(flags);
      await until(
        'an incident for each',
        () => sleep(200).then(() => run.log.split('event=opened').length > incidents),
        240,
      );
    });
    return await use(run, proxy, { seconds: (performance.now() - started) / 1000, requests });
  } finally {
    await run.stop();
    proxy.close();
  }
}

async function functionsAtRest(what: string): Promise<Figure> {
  const proxy = await countingProxy();
  const KUBECONFIG = await kubeconfigFor(`night-${++runs}`, RULES, proxy.url);
  const functions = functionsInMemory(await connect({ env: { KUBECONFIG } }), policySet(NOTIFY));
  await functions.pass(2);
  const requests = await proxy.during(() => functions.pass(5));
  functions.close();
  proxy.close();
  return atMost(`${what}: the same for the functions, with a sweep`, requests.length / 5, 500, '', 0);
}

const atRest = (count: number) =>
  withFailing('Deployments', count, async (_, pods) => {
    const what = named(count, 'Deployments');
    const ofRun = await withRun(count, async (run, proxy, opening) => {
      await sleep(20_000);
      const requests = await proxy.during(() => keepRestarting(pods, count / RESTARTS_EVERY, 60));
      return [
        { measure: `${what}: until each has an incident`, result: `${opening.seconds.toFixed(0)} s` },
        atMost(`${what}: requests a minute at rest`, requests.length, 500, '', 0),
        memory(what, run),
      ];
    });
    return [...ofRun, await functionsAtRest(what)];
  });

export const rest: Row = async () => [...(await atRest(100)), ...(await atRest(1000))];

function costOfALook(requests: Counted[]) {
  const own = requests.filter(isOfEngine);
  const looks = own.filter(isLook).length;
  return { requests: own.length / looks, kilobytes: own.reduce((sum, { bytes }) => sum + bytes, 0) / looks / 1000 };
}

async function inOneNamespace(sort: FailingSort): Promise<Figure[]> {
  const costs: number[] = [];
  const measure = (count: number) =>
    withFailing(sort, count, async () => {
      // An owner that has only just been written is looked at more closely.
      await sleep(3000);
      return withRun(count, async (run, proxy, opening) => {
        const what = named(count, sort);
        const later = await proxy.during(() => sleep(Math.max(20, 75 - opening.seconds) * 1000));
        const [first, routine] = [costOfALook(opening.requests), costOfALook(later)];
        costs.push(routine.kilobytes);
        const told = ({ requests, kilobytes }) => `${requests.toFixed(1)} requests, ${kilobytes.toFixed(0)} kB`;
        return [
          atMost(`${what}: until each has an incident`, opening.seconds, 60, ' s', 0),
          { measure: `${what}: a first look, and a later one`, result: `${told(first)}; ${told(routine)}` },
          memory(what, run),
        ];
      });
    });
  const figures = [...(await measure(100)), ...(await measure(1000))];
  return [
    ...figures,
    atMost(`A later look among 1,000 ${sort} over one among 100, in bytes`, costs[1] / costs[0], 1.2),
  ];
}

export const namespace: Row = async () => [
  ...(await inOneNamespace('CronJobs')),
  ...(await inOneNamespace('workflows')),
];

const restarting = (count: number) =>
  withFailing('replicas', count, (ns, pods) =>
    withRun(1, async (run, proxy) => {
      await sleep(3000);
      // A second half minute takes in a routine look.
      const halves = [];
      for (const half of [pods, pods.toReversed()])
        halves.push(await proxy.during(() => keepRestarting(half, Math.max(50 / 30, count / RESTARTS_EVERY), 30)));
      const isFullList = ({ url }: Counted) => url.includes(`/${ns}/pods?`) && !url.includes('continue=');
      const lists = Math.max(...halves.map((requests) => requests.filter(isFullList).length));
      const what = `One Deployment of ${named(count, 'replicas')} that keep restarting`;
      return [atMost(`${what}: full lists in 30 s`, lists, 3, '', 0), memory(what, run)];
    }),
  );

export const replicas: Row = async () => [...(await restarting(500)), ...(await restarting(5000))];

export const cap: Row = () =>
  withFailing('Deployments', 100, () =>
    withRun(
      100,
      async (_run, _proxy, { requests, seconds }) => {
        const times = requests.filter(isOfEngine).map(({ at }) => at);
        const busiest = Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + 5000).length));
        return [
          atMost('Under a cap of 50: requests a second, in the busiest five', busiest / 5, 50, '', 1),
          { measure: 'The same: until 100 Deployments each have an incident', result: `${seconds.toFixed(0)} s` },
        ];
      },
      ['--max-requests-per-second', '50'],
    ),
  );

/** On the simulated cluster, as only the table is at issue. The passes come 40 to a second. */
async function marksReadByAPass(count: number) {
  const rig = new Rig(NOTIFY);
  const { cluster, table } = rig;
  const marks = range(0, count).map((index) => ({
    ...{ op: 'put', collection: 'outage', id: `test/shop/other-${index}`, stamp: 's' },
    data: { version: 1, since: cluster.now, firstSeen: cluster.now, lastSeen: cluster.now },
  }));
  for (const mark of marks) await table.transact([mark as any]);
  cluster.workload('Deployment', 'web', 'no-database');
  await rig.run('2m');
  const { scope } = await rig.incident();
  let read = 0;
  const list = table.list.bind(table);
  table.list = (...args) => list(...args).then((items) => ((read += items.length), items));
  const [passes, before] = [4800, process.cpuUsage()];
  for (let done = 0; done < passes; done++, cluster.now += 25) await rig.engine.pass(scope);
  const { user, system } = process.cpuUsage(before);
  return { marks: read / passes, milliseconds: (user + system) / 1000 / passes };
}

export const marks: Row = async () => {
  const [few, many] = [await marksReadByAPass(100), await marksReadByAPass(1000)];
  const told = ({ marks, milliseconds }) => `${marks.toFixed(2)} marks, ${milliseconds.toFixed(1)} ms of CPU`;
  return [
    { measure: 'A pass in a storm of 100, and of 1,000', result: `${told(few)}; ${told(many)}` },
    atMost('Marks that it reads among 1,000 over those among 100', many.marks / few.marks, 1.2),
  ];
};
