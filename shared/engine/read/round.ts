// One reading of a workload: its stored state, then the cluster, then the diagnoses. The state comes first, so that
// a save that finds it unchanged proves that no other worker has acted since the cluster was read.
// Reading changes nothing, in the cluster or in the state.
import { healthOf } from '../../diagnosis/impact.ts';
import type { Setting } from '../../diagnosis/pinpoint.ts';
import type { FoundTrigger } from '../../diagnosis/trigger.ts';
import type { ClusterBounds } from '../../guards/guard.ts';
import type { Diagnosis } from '../../model/diagnosis.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Hint } from '../../model/hint.ts';
import { type Health, UNKNOWN_HEALTH } from '../../model/impact.ts';
import { type Attempt, isInForce, isPending, type Scope } from '../../model/incident.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { changesTemplates, type PolicySet, usesRollback } from '../../model/policy.ts';
import type { Operation } from '../../model/ports/table.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { instantOf, iso, MINUTE, SECOND } from '../../model/time.ts';
import {
  isDue,
  isMemberOf,
  jobOf,
  type Member,
  type Patient,
  relativesIn,
  type WorkloadView,
} from '../../model/view.ts';
import { type Workload, workloadId } from '../../model/workload.ts';
import { crashWindowOf, fullSensitivityOf } from '../../policy/opt-in.ts';
import { clusterTime, type ReadOptions } from '../options.ts';
import { seenHealthyRevisions } from '../state/healthy-revisions.ts';
import { WorkloadState } from '../state/workload-state.ts';
import { readBlockers } from './blockers.ts';
import { ChangeHistory, type Onset } from './change-history.ts';
import { isController } from './controllers.ts';
import { crashHistoryOf } from './crash-history.ts';
import { readDisruptionBudgets } from './disruption-budgets.ts';
import { Examiner } from './examine.ts';
import { nodesToRefer, readNodePool } from './other-nodes.ts';
import { groupOf } from './groups.ts';
import { readMemoryBounds } from './memory-bounds.ts';
import { readNodePatients } from './node-patients.ts';
import { scopeOf } from './owners.ts';
import { RecentReads } from './recent-reads.ts';
import { newReplacements } from './replacements.ts';
import { SharedReads } from './shared-reads.ts';
import { type ReadView, type ViewOptions, ViewReader } from './view-reader.ts';

const MOST_ONSETS_KEPT = 500;
/** After so long unwatched, a pod may have recovered and fallen ill again. */
const ONSETS_GO_STALE = 10 * MINUTE;

/** What this reading saw and the next cannot see again. incident/remember.ts puts it into the state. */
export interface Memory extends Readonly<
  Pick<Workload, 'troubledSince' | 'causes' | 'crashes' | 'controllers' | 'rota' | 'blockers' | 'roster'>
> {
  readonly replacements: ReadonlyMap<Attempt, string | undefined>;
  /** What other workloads should learn from this one. */
  readonly marks: readonly Operation[];
}

/** The marks of an outage, as one pass read them. */
export interface StormCount {
  /** When each workload's trouble began, by its id. */
  readonly onsets: ReadonlyMap<string, number>;
  readonly size: number | undefined;
}

export interface Round {
  readonly cluster: ClusterBounds;
  readonly policies: PolicySet;
  readonly state: WorkloadState;
  readonly view: ReadView;
  /** Also those that another group treats. An action on an owner reaches them all the same. */
  readonly everyMember: readonly Member[];
  /** Why PodDisruptionBudgets could not be read. */
  readonly budgetsRefused?: string;
  readonly patients: readonly Patient[];
  readonly health: Health;
  /** By revision, for those whose incident is about to open. */
  readonly triggers: ReadonlyMap<string, FoundTrigger | undefined>;
  /** Patients that a policy's `groupBy` puts in a group, or whose Node is bad. That scope's own pass must see them. */
  readonly referrals: readonly { readonly group: Scope; readonly patient: Patient }[];
  readonly memory: Memory;
  /** The counts of earlier passes, if this one may share them. */
  readonly storms?: SharedReads<StormCount>;
  /** By the cluster's clock, which is `skew` ahead of ours. */
  readonly now: number;
  readonly skew: number;
}

const viewOptionsFor = (policies: PolicySet, { workload }: WorkloadState): ViewOptions => ({
  withHistory: changesTemplates(policies),
  sensitivity: fullSensitivityOf(policies),
  controllers: workload.controllers,
});

export class RoundReader {
  private readonly views: ViewReader;
  private readonly examiner: Examiner;
  private readonly around: RecentReads;
  /** For what a step waits on, or is held by. */
  private readonly justNow: RecentReads;
  private readonly storms: SharedReads<StormCount>;

  /** `onRefusal` hears why something that would have told more could not be read. */
  constructor(
    private readonly options: ReadOptions,
    private readonly onRefusal: (message: string) => void = () => undefined,
  ) {
    this.around = new RecentReads(options.cluster.api, options.clock, onRefusal);
    this.justNow = new RecentReads(options.cluster.api, options.clock, onRefusal, 2 * SECOND);
    this.views = new ViewReader(options.cluster.api, () => clusterTime(options));
    this.examiner = new Examiner(options.cluster.api);
    this.storms = new SharedReads(options.clock);
  }

  /** So that a pass which shares an older list still finds the object of the hint. */
  note(scope: Scope, hint: Hint): void {
    this.views.rosters.note(scope, hint);
  }

  /** The objects alone, with nothing diagnosed. */
  async reread({ view, policies, state }: Round): Promise<WorkloadView> {
    if (isNodeScope(view.scope)) return (await this.readNode(state)).view;
    return this.views.read(view.scope, { ...viewOptionsFor(policies, state), withHistory: false });
  }

  /** With `mayShare`, what is large and the same for many workloads may come from a recent pass. */
  async read(state: WorkloadState, { mayShare = false } = {}): Promise<Round> {
    const { cluster, clock } = this.options;
    const { workload } = state;
    if (isNodeScope(workload.scope)) return this.readNode(state);
    const policies = await this.options.policies();
    const sharing = mayShare ? { roster: workload.roster } : undefined;
    const whole = await this.views.read(workload.scope, { ...viewOptionsFor(policies, state), sharing });
    const now = clusterTime(this.options);

    const troubledSince = clock() - (state.wakeAt ?? 0) > ONSETS_GO_STALE ? {} : workload.troubledSince;
    const relatives = relativesIn(whole);
    const history = this.historyOf(whole, policies, now);
    const setting = (member: Member): Setting => ({
      ...{ relatives, now, around: this.around, context: cluster.context },
      kind: whole.scope.dependents ? undefined : builtInKind(whole.scope),
      release: async (diagnosis) =>
        isMadeByFix(member, state) ? undefined : history.releaseBehind(onsetOf(member, diagnosis)),
    });
    const replacements = new Map(state.incidents.flatMap((incident) => newReplacements(incident, whole.members)));
    const {
      patients,
      members: examined,
      rota,
      causes,
    } = await this.examiner.examine(whole.members, {
      policies,
      cluster,
      namespace: whole.namespace,
      now,
      watched: watchedIn(state, replacements),
      earlier: { ...workload, troubledSince },
      relatives,
      setting,
    });

    const homes = patients.map((patient) => ({ patient, group: groupOf(patient.policy, patient.object) }));
    const isHere = ({ patient, group }: (typeof homes)[number]): boolean =>
      workloadId(cluster.name, group ?? scopeOf(patient.object, patient.owners)) === state.id;
    const away = homes.filter((home) => !isHere(home));
    const elsewhere = new Set(away.map(({ patient }) => patient.ref.uid));
    const members = examined.filter(({ ref }) => !elsewhere.has(ref.uid));

    const here = homes.filter(isHere).map(({ patient }) => patient);
    const budgets = await readDisruptionBudgets(cluster.api, here);
    const [memoryBounds, pool, { blockers, marks }] = await Promise.all([
      readMemoryBounds(this.justNow, here),
      readNodePool(cluster.api, this.around, here),
      readBlockers(
        { patients: here, members, earlier: workload.blockers ?? [], policies },
        { options: this.options, around: this.justNow, now },
      ),
    ]);
    const ofGroups = workload.scope.groupLabels
      ? []
      : away.flatMap(({ group, patient }) => (group ? [{ group, patient }] : []));
    const triggers = await triggersOf(here, state, history);
    const controllers = here.filter(({ ref, owners }) => isController(ref) && owners.length > 0).map(({ ref }) => ref);

    return {
      cluster,
      policies,
      state,
      view: { ...whole, members, disruptionBudgets: budgets.found, memoryBounds, pool, blockers },
      budgetsRefused: budgets.refusal,
      everyMember: examined,
      patients: here,
      health: healthOf({ ...relatives, kind: builtInKind(whole.scope) }, now),
      triggers,
      referrals: [...ofGroups, ...nodesToRefer(here, pool)],
      memory: {
        troubledSince: onsetsOf(members, patients, troubledSince),
        causes,
        rota,
        roster: whole.roster,
        replacements,
        marks,
        blockers: blockers.length > 0 ? [...blockers] : undefined,
        crashes: crashHistoryOf(whole.members, workload.crashes, now - crashWindowOf(policies)),
        controllers: controllers.length > 0 ? controllers : undefined,
      },
      storms: mayShare ? this.storms : undefined,
      now,
      skew: cluster.api.clockSkew(),
    };
  }

  private async readNode(state: WorkloadState): Promise<Round> {
    const { cluster, table } = this.options;
    const bare = await this.views.read(state.workload.scope, { withHistory: false });
    const patientsOf = async (scope: Scope): Promise<readonly Patient[]> =>
      (await this.read(await WorkloadState.load(table, cluster.name, scope))).patients;
    const patients = bare.top ? await readNodePatients(this.options, bare.top, patientsOf) : [];
    return {
      ...{
        cluster,
        state,
        patients,
        everyMember: patients,
        health: UNKNOWN_HEALTH,
        triggers: new Map(),
        referrals: [],
      },
      policies: await this.options.policies(),
      view: { ...bare, members: patients, pool: await readNodePool(cluster.api, this.around, patients) },
      memory: { troubledSince: {}, causes: [], replacements: new Map(), marks: [] },
      now: clusterTime(this.options),
      skew: cluster.api.clockSkew(),
    };
  }

  private historyOf(view: WorkloadView, policies: PolicySet, now: number): ChangeHistory {
    const { cluster, table, asksAboutSecrets = false } = this.options;
    return new ChangeHistory(cluster.api, {
      ...{ asksAboutSecrets, now, onRefusal: this.onRefusal },
      relatives: relativesIn(view),
      // Nothing is noted of healthy revisions unless a policy can roll back.
      seenHealthy: usesRollback(policies)
        ? (revisions) => seenHealthyRevisions(table, cluster.name, { ...view, revisions })
        : undefined,
    });
  }
}

/** Such a revision is no release to roll back: its incident takes the next step, or puts the template back. */
const isMadeByFix = ({ revision }: Member, { incidents }: WorkloadState): boolean =>
  incidents.some(({ attempts }) =>
    attempts.some((attempt) => attempt.original && attempt.revision === revision && isInForce(attempt)),
  );

const onsetOf = (member: Member, { since }: Diagnosis): Onset => ({ ...member, job: jobOf(member), since });

async function triggersOf(
  patients: readonly Patient[],
  { incidents }: WorkloadState,
  history: ChangeHistory,
): Promise<Round['triggers']> {
  const isNew = (patient: Patient): boolean =>
    !incidents.some((incident) => incident.status !== 'resolved' && isMemberOf(incident, patient));
  const opening = patients
    .filter(isDue)
    .filter(isNew)
    .sort((a, b) => a.diagnosis.since - b.diagnosis.since);
  const triggers = groupBy(opening, ({ revision }) => revision).map(
    async ([first]) => [first.revision, await history.triggerOf(onsetOf(first, first.diagnosis))] as const,
  );
  return new Map(await Promise.all(triggers));
}

/** The UIDs of the pods that an attempt is waiting on. */
function watchedIn({ workload, incidents }: WorkloadState, replacements: Memory['replacements']): Set<string> {
  const pending = incidents.flatMap(({ attempts }) => attempts.filter(isPending));
  const awaited = pending.map((attempt) =>
    replacements.has(attempt) ? replacements.get(attempt) : attempt.replacement?.uid,
  );
  return new Set([workload.unfinished, ...awaited].filter((uid) => uid !== undefined));
}

function onsetsOf(
  members: readonly Member[],
  patients: readonly Patient[],
  known: Readonly<Record<string, string>>,
): Record<string, string> {
  const diagnosed = new Map(patients.map(({ ref, diagnosis }) => [ref.uid, diagnosis]));
  const onsets = members.flatMap(({ ref: { uid }, troubles }) => {
    const loops = [...troubles, diagnosed.get(uid)].flatMap((found) =>
      found?.symptom === 'crash-loop' ? found.since : [],
    );
    return loops.length === 0 ? [] : [[uid, iso(Math.min(...loops, instantOf(known[uid]) ?? Infinity))] as const];
  });
  return Object.fromEntries(onsets.slice(0, MOST_ONSETS_KEPT));
}
