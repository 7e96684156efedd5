// One `podmedic run` with a namespace, a proxy and a state folder to itself, and the check that every fault test ends in.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { TestContext } from 'vitest';
import { openStateFolder } from '../../../shared/adapters/files/state-folder.ts';
import { incidents } from '../../../shared/model/records.ts';
import { eventually } from '../../support/cluster/api.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { Run } from '../../support/cluster/podmedic.ts';
import { filesIn } from '../../support/live-folder.ts';
import { type Case, EVERY_CASE, MEMORY_CASES } from './cases.ts';
import { type Call, Proxy } from './proxy.ts';

/** Longer than the cooldown and the policies' `for` together: the time in which a second attempt would begin. */
const QUIET_TIME = 6000;

/** The environment that loads one of the scripts in preload/ into `podmedic run`. */
export const preloading = (script: string) => ({
  NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, 'preload', script))}`,
});

export class Ward {
  readonly ns: Namespace;
  readonly proxy: Proxy;
  run: Run;
  private readonly patients = new Map<string, Case>();
  readonly withoutEvidence: string[] = [];

  private constructor(
    name: string,
    private readonly context: TestContext,
  ) {
    this.ns = new Namespace(name);
    this.proxy = new Proxy(name, (call) => this.lookForEvidence(call));
  }

  /** Its `run` is installed, and not yet started. */
  static async open(
    name: string,
    context: TestContext,
    { dueAfter = '2s', first = [] as object[] } = {},
  ): Promise<Ward> {
    const ward = new Ward(name, context);
    const policies = [...EVERY_CASE, ...MEMORY_CASES].map(
      ({ action, when = { causes: ['image-not-found'] }, step }) => ({
        name: action,
        match: { names: [`${action}-*`] },
        when: { ...when, for: dueAfter },
        then: { action, ...step },
      }),
    );
    const file = {
      version: 1,
      mode: 'enforce',
      limits: { settle: '2s', cooldown: '1s' },
      policies: [...first, ...policies],
    };
    context.onTestFinished(async ({ task }) => {
      await ward.run?.stop('SIGKILL');
      if (task.result?.state === 'fail') console.error(`The log of ${name}:\n${ward.run?.log}`);
      ward.proxy.close();
      await ward.ns.close();
    });
    await ward.ns.open();
    ward.run = await Run.install(name, file, await ward.proxy.listen());
    return ward;
  }

  /** Breaks one more workload for each case. */
  async admit(...cases: Case[]) {
    await Promise.all(
      cases.map((each) => {
        const name = `${each.action}-${String(this.patients.size + 1).padStart(2, '0')}`;
        this.patients.set(name, each);
        return each.cause(this.ns, name);
      }),
    );
  }

  quietTime() {
    return sleep(QUIET_TIME);
  }

  logged(pattern: RegExp, from = 0) {
    return eventually(() => this.context.expect(this.run.log.slice(from)).toMatch(pattern));
  }

  async incidents() {
    const { table } = await openStateFolder(this.run.state, { create: false });
    return (await incidents.list(table)).map(({ data }) => data);
  }

  /** Waits until every workload has come to the end that its case gives. */
  treated() {
    return eventually(async () => {
      const all = await this.incidents();
      for (const [name, { kind, end }] of this.patients) {
        const own = all.filter(({ workload }) => workload === `${kind}/${name}`);
        this.context.expect(own, `the incidents of ${name}`).toMatchObject([end]);
      }
    }, 360_000);
  }

  /** Every workload is treated in the end, none twice, and none without evidence. */
  async expectEachTreatedOnce() {
    const { expect } = this.context;
    await this.treated();
    await this.quietTime();
    const all = await this.incidents();
    expect(all).toHaveLength(this.patients.size);

    const expected: string[] = [];
    for (const [name, { kind, action, check, attempts = [{ action }] }] of this.patients) {
      const incident = all.find(({ workload }) => workload === `${kind}/${name}`);
      expect(incident.attempts, `the attempts on ${name}`).toMatchObject(attempts);
      expected.push(...(await check(this.ns, name, incident, expect)));
    }
    expect(this.changes().sort()).toEqual(expected.sort());
    expect(this.withoutEvidence, 'changes that were sent before their evidence was on disk').toEqual([]);
    expect(this.run.log, 'a stack trace').not.toMatch(/^\s+at .+:\d+/m);
  }

  /** By the API server's audit log. A Job's deadline may be set again to the same value, which changes nothing. */
  changes(): string[] {
    const accepted = this.ns.writes().filter(({ status }) => status < 300);
    const isRepeat = ({ what, resource, body }, index: number) =>
      resource === 'jobs' &&
      accepted.slice(0, index).some((it) => it.what === what && JSON.stringify(it.body) === JSON.stringify(body));
    return accepted.filter((write, index) => !isRepeat(write, index)).map(({ what }) => what);
  }

  private lookForEvidence({ method, path, body }: Call) {
    const named = /\/(?:namespaces\/[^/]+\/[^/]+|nodes)\/([^/]+)/.exec(path)?.[1] ?? JSON.parse(body).metadata.name;
    // The evidence for a rerun is that of the Job that failed.
    const target = named.replace(/-rerun-\w+$/, '');
    const isOfTarget = ({ occasion, objects }) =>
      occasion !== 'opened' && objects.some(({ metadata }) => metadata.name === target);
    if (!this.evidenceOnDisk().some(isOfTarget)) this.withoutEvidence.push(`${method} ${path}`);
  }

  private evidenceOnDisk(): any[] {
    return filesIn(join(this.run.state, 'evidence'))
      .filter(({ path }) => path.endsWith('.json'))
      .map(({ text }) => JSON.parse(text));
  }
}
