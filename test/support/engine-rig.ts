// The engine on a simulated cluster, with a clock that the test moves.
import { statusOf } from '../../shared/diagnosis/fingerprint.ts';
import { isExcused, runOf } from '../../shared/diagnosis/runs.ts';
import { signsIn } from '../../shared/diagnosis/watched-kinds.ts';
import { Engine, type EngineOptions } from '../../shared/engine/engine.ts';
import { undo } from '../../shared/engine/operator/undo.ts';
import { ROUTINE_REQUESTS_A_MINUTE, routineLooks } from '../../shared/engine/pace/routine-looks.ts';
import { HealthyRevisionRecorder } from '../../shared/engine/state/healthy-revisions.ts';
import { overdueWorkloads } from '../../shared/engine/state/overdue.ts';
import { parseDuration } from '../../shared/model/duration.ts';
import { type Hint, WATCHED_KINDS } from '../../shared/model/hint.ts';
import { ownerOf } from '../../shared/model/kubernetes/meta.ts';
import { PAUSES_ID } from '../../shared/model/pause.ts';
import { type PolicySet, usesRollback } from '../../shared/model/policy.ts';
import type { Measurement } from '../../shared/model/ports/telemetry.ts';
import { incidents, notices, pauses } from '../../shared/model/records.ts';
import { sensitivityOf } from '../../shared/policy/opt-in.ts';
import { policySet } from './builders.ts';
import { MemoryEvidence } from './memory-evidence.ts';
import { MemoryTable } from './memory-table.ts';
import { Simulation } from './simulation.ts';

export const hintFor = ({ kind, metadata }: any): Hint => ({
  kind,
  namespace: metadata.namespace,
  name: metadata.name,
  uid: metadata.uid,
  owner: metadata.ownerReferences?.[0],
});

export class Rig {
  readonly cluster = new Simulation();
  readonly table = new MemoryTable();
  readonly evidence = new MemoryEvidence();
  readonly logged: { level: string; message: string; code?: unknown }[] = [];
  readonly measured: Measurement[] = [];
  readonly clock = () => this.cluster.now - this.cluster.skew;
  readonly witness = new HealthyRevisionRecorder({ cluster: 'test', table: this.table, clock: () => this.cluster.now });
  policies: PolicySet;
  engine: Engine;
  /** Without hints, only stored wake times move things on. */
  hinting = true;
  private reported = new Map<string, { version: string; hint: Hint }>();

  constructor(
    policies: object[],
    top: object = {},
    private readonly settings: Partial<EngineOptions['cluster']> = {},
  ) {
    this.policies = policySet(policies, top);
    this.engine = new Engine(this.options());
  }

  options(overrides: Partial<EngineOptions> = {}): EngineOptions {
    const at = (level: string) => (message: string, fields?: object) =>
      void this.logged.push({ level, message, ...fields });
    return {
      cluster: { name: 'test', api: this.cluster, ownNamespace: 'podmedic', ...this.settings },
      table: this.table,
      evidence: this.evidence,
      policies: () => this.policies,
      clock: this.clock,
      log: { info: at('info'), warn: at('warn'), error: at('error') },
      meter: (measurement) => void this.measured.push(measurement),
      ...overrides,
    };
  }

  /** What the watcher would report since it was last asked. */
  hints(): Hint[] {
    const { now } = this.cluster;
    const sensitivity = sensitivityOf(this.policies);
    const runsBeside = (job: any) =>
      this.cluster
        .all('Job')
        .flatMap((other) => (ownerOf(job) && ownerOf(other)?.uid === ownerOf(job).uid && runOf(other)) || []);
    const isTroubled = (object: any) => {
      const [worst] = signsIn(object.kind, object, now, sensitivity);
      if (!worst || object.kind !== 'Job') return worst;
      return !isExcused(worst, { isCronJob: false, runs: runsBeside(object) }, now, sensitivity);
    };
    const troubled = WATCHED_KINDS.flatMap((kind) => this.cluster.all(kind).filter(isTroubled));
    const before = this.reported;
    this.reported = new Map(
      troubled.map((object) => [
        object.metadata.uid,
        { version: object.metadata.resourceVersion, hint: hintFor(object) },
      ]),
    );
    const changed = [...this.reported].filter(([uid, { version }]) => before.get(uid)?.version !== version);
    const over = [...before].filter(([uid]) => !this.reported.has(uid));
    const withStatus = (uid: string, hint: Hint): Hint => {
      const object = this.cluster.objects.get(uid);
      const status = statusOf(object, signsIn(object.kind, object, now, sensitivity))!;
      return { ...hint, status: { ...status, isFollowUp: before.has(uid) } };
    };
    return [...changed.map(([uid, { hint }]) => withStatus(uid, hint)), ...over.map(([, { hint }]) => hint)];
  }

  async handle(hints: Hint[], engine = this.engine) {
    const leadsOf = async (hint: Hint) => (await engine.triage(hint)).leads ?? (await engine.locate(hint)).leads;
    const scopes = (await Promise.all(hints.map(leadsOf))).flat();
    for (const scope of new Map(scopes.map((one) => [JSON.stringify(one), one])).values()) await engine.answer(scope);
  }

  /** Lets time pass with podmedic not running. */
  idle(duration: string | number) {
    this.cluster.now += typeof duration === 'number' ? duration : parseDuration(duration)!;
    this.cluster.step();
  }

  async watchHealthy() {
    if (!usesRollback(this.policies)) return;
    for (const pod of this.cluster.all('Pod')) this.witness.see(pod);
    await this.witness.flush(this.policies);
  }

  async run(duration: string, stride = 5000) {
    for (let left = parseDuration(duration)!; left > 0; left -= stride) {
      this.idle(stride);
      await this.watchHealthy();
      if (this.hinting) await this.handle(this.hints());
      for (const { id } of await overdueWorkloads(this.table, this.clock())) await this.engine.wake(id);
      const allowance = (ROUTINE_REQUESTS_A_MINUTE * stride) / 60_000;
      const { ids } = await routineLooks(this.table, { cluster: 'test', now: this.clock(), allowance });
      for (const id of ids) await this.engine.wake(id);
    }
  }

  async setPaused(paused: boolean, where: object = {}) {
    const data = {
      version: 1 as const,
      pauses: paused ? [{ at: new Date(this.clock()).toISOString(), ...where }] : [],
    };
    await this.table.transact([pauses.put(PAUSES_ID, data, await pauses.get(this.table, PAUSES_ID))]);
  }

  /** Runs `meanwhile` once, after the next decision and before its claim. */
  whileSavingEvidence(meanwhile: () => unknown) {
    const save = this.evidence.save.bind(this.evidence);
    this.evidence.save = async (...args) => {
      this.evidence.save = save;
      await meanwhile();
      await save(...args);
    };
  }

  /** Undoes the changes of the first incident. */
  async undo() {
    const options = { table: this.table, api: this.cluster, clock: this.clock, wait: async () => {}, by: 'test' };
    await undo(options, (await this.incidents())[0]!, () => {});
  }

  /** Oldest first. */
  async incidents() {
    return (await incidents.list(this.table))
      .map(({ data }) => data)
      .sort((a, b) => a.openedAt.localeCompare(b.openedAt));
  }

  async incident() {
    const all = await this.incidents();
    if (all.length !== 1) throw new Error(`expected one incident, found ${all.length}`);
    return all[0]!;
  }

  async notices() {
    return (await notices.list(this.table)).flatMap(({ data }) => (data.type === 'policies-rejected' ? [] : data));
  }

  /** The types of the notices that people get. */
  async told() {
    return (await this.notices()).filter(({ quiet }) => !quiet).map(({ type }) => type);
  }

  /** Every write, as in "force-delete web-1" or "patch/scale web", but for those that only give up fields. */
  writes() {
    const changes = this.cluster.writes.filter(({ write }: any) => !write.body?.metadata?.managedFields);
    return changes.map(({ write }) => {
      const verb = write.verb === 'delete' && write.force ? 'force-delete' : write.verb;
      return `${verb}${'subresource' in write && write.subresource ? `/${write.subresource}` : ''} ${write.target.name}`;
    });
  }
}
