// A scenario breaks something in a namespace of its own, and says what podmedic must and must not do about it. It does
// not know whether `podmedic run` or the functions are at work.
import { setTimeout as sleep } from 'node:timers/promises';
import { type ExpectStatic, it } from 'vitest';
import { healthyRevisions } from '../../../shared/engine/state/collections.ts';
import type { Incident } from '../../../shared/model/incident.ts';
import type { Table } from '../../../shared/model/ports/table.ts';
import { incidents } from '../../../shared/model/records.ts';
import { eventually } from '../../support/cluster/api.ts';
import { Namespace } from '../../support/cluster/namespace.ts';

export interface Driver {
  readonly table: Table;
  /** Runs a command that reads podmedic's state, such as `undo` or `why`, with the administrator's kubeconfig. */
  cli(args: string[]): Promise<{ code: number; stdout: string; stderr: string }>;
  /** Has podmedic look at the healthy pods now, where it does not watch them. */
  sweep?(): Promise<unknown>;
}

export interface Scenario {
  name: string;
  namespace: string;
  /** They are given names, and made to match only the namespace. */
  policies: { match?: object; when?: object; then: object; limits?: object; notify?: string[] }[];
  run(stage: Stage): Promise<void>;
}

export const SETTLE_MS = 5000;
export const COOLDOWN_MS = 3000;
export const LIMITS = {
  settle: `${SETTLE_MS / 1000}s`,
  cooldown: `${COOLDOWN_MS / 1000}s`,
  actionsPerHour: 1000,
  stormThreshold: 5,
};

export const CRASH_LOOP = { symptom: 'crash-loop', restarts: 2 };
export const FORCE_DELETE = { action: 'delete-pod', force: true };

export const policiesOf = (scenarios: readonly Pick<Scenario, 'namespace' | 'policies'>[]) =>
  scenarios.flatMap(({ namespace, policies }) =>
    policies.map((policy, index) => ({
      name: `${namespace}-${index + 1}`,
      ...policy,
      match: { ...policy.match, namespaces: [namespace] },
    })),
  );

export const policyFileOf = (scenarios: Parameters<typeof policiesOf>[0], mode = 'enforce') => ({
  version: 1,
  mode,
  limits: LIMITS,
  policies: policiesOf(scenarios),
});

export const sleepUntil = (time: number) => sleep(Math.max(0, time - Date.now()));

const listings = new WeakMap<Table, { at: number; all: Promise<Incident[]> }>();

/** Scenarios that poll within the same second share one read. */
function allIncidents(table: Table): Promise<Incident[]> {
  if (Date.now() - (listings.get(table)?.at ?? 0) > 1000) {
    listings.set(table, { at: Date.now(), all: incidents.list(table).then((list) => list.map(({ data }) => data)) });
  }
  return listings.get(table).all;
}

export function stageOf(ns: Namespace, driver: Driver, expect: ExpectStatic) {
  async function incidentsHere(workload?: string) {
    return (await allIncidents(driver.table))
      .filter((incident) => incident.namespace === ns.name && (workload ?? incident.workload) === incident.workload)
      .sort((a, b) => a.openedAt.localeCompare(b.openedAt));
  }

  async function json(...args: string[]) {
    const { code, stdout, stderr } = await driver.cli([...args, '-o', 'json']);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }

  return {
    ns,
    expect,
    cli: (...args: string[]) => driver.cli(args),
    json,
    sweep: () => driver.sweep?.(),
    why: (workload: string) => json('why', workload, '-n', ns.name),
    /** Oldest first. */
    incidents: incidentsHere,

    /** Waits until the workload's newest incident looks like this. */
    incident: (workload: string, shape: object = {}) =>
      eventually(async () => {
        const newest = (await incidentsHere(workload)).at(-1);
        // To vitest, `undefined` matches an empty shape.
        expect(newest, `the incident of ${workload}`).toBeDefined();
        expect(newest, `the incident of ${workload}`).toMatchObject(shape);
        return newest;
      }),

    /** Waits until podmedic has seen this many of the namespace's revisions run well. */
    seenHealthy: (count: number) =>
      eventually(async () => {
        const seen = (await healthyRevisions.list(driver.table)).filter(({ id }) => id.split('/')[1] === ns.name);
        if (seen.length < count && driver.sweep) await sleep(SETTLE_MS).then(() => driver.sweep());
        expect(seen).toHaveLength(count);
      }),

    /** Gives podmedic the time in which it would act again, if it were going to. */
    aWhile: () => sleep(COOLDOWN_MS + 2 * SETTLE_MS),
  };
}

export type Stage = ReturnType<typeof stageOf>;

async function describeFailure({ ns, incidents }: Stage): Promise<string> {
  const pods = (await ns.pods()).map(({ metadata, status }) => {
    const containers = status.containerStatuses?.map(
      ({ restartCount, state }) =>
        `${(state.waiting ?? state.terminated)?.reason ?? 'Running'}, ${restartCount} restarts`,
    );
    return `${metadata.name} ${status.phase} ${containers?.join('; ') ?? ''}`;
  });
  const timelines = (await incidents()).flatMap(({ workload, timeline }) =>
    timeline.map(({ at, type, code = '', message }) => `${at} ${workload} ${type} ${code} ${message}`),
  );
  const writes = ns.writes().map(({ at, what, status }) => `${new Date(at).toISOString()} ${what} ${status}`);
  return [`In the namespace ${ns.name}:`, ...pods, ...timelines, ...writes].join('\n  ');
}

/** Plays a scenario in its namespace, and prints what had happened there if it fails. */
export async function play(
  { namespace, run }: Pick<Scenario, 'namespace' | 'run'>,
  driver: Driver,
  expect: ExpectStatic,
) {
  const stage = stageOf(new Namespace(namespace), driver, expect);
  await stage.ns.open();
  try {
    await run(stage);
  } catch (error) {
    console.error(await describeFailure(stage).catch(String));
    throw error;
  } finally {
    await stage.ns.close();
  }
}

/** Declares a concurrent test for each. `policiesOf(scenarios)` and `LIMITS` have to be in force. */
export function scenarioTests(scenarios: readonly Scenario[], driver: () => Driver) {
  for (const scenario of scenarios) it.concurrent(scenario.name, ({ expect }) => play(scenario, driver(), expect));
}
