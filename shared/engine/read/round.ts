// One reading of a workload: its stored state, then the cluster, then the diagnoses. The state comes first, so that
// a save that finds it unchanged proves that no other worker has acted since the cluster was read.
// Reading changes nothing, in the cluster or in the state.
import type { ClusterBounds } from '../../guards/guard.ts';
import { type Attempt, isPending, type Scope } from '../../model/incident.ts';
import { type PolicySet, usesRollback } from '../../model/policy.ts';
import { instantOf, iso, MINUTE } from '../../model/time.ts';
import type { Member, Patient, WorkloadView } from '../../model/view.ts';
import { type Workload, workloadId } from '../../model/workload.ts';
import { clusterTime, type ReadOptions } from '../options.ts';
import type { WorkloadState } from '../state/workload-state.ts';
import { readDisruptionBudgets } from './disruption-budgets.ts';
import { Examiner } from './examine.ts';
import { groupOf } from './groups.ts';
import { scopeOf } from './owners.ts';
import { newReplacements } from './replacements.ts';
import { ViewReader } from './view-reader.ts';

const MOST_ONSETS_KEPT = 500;
/** After so long unwatched, a pod may have recovered and fallen ill again. */
const ONSETS_GO_STALE = 10 * MINUTE;

/** What this reading saw and the next cannot see again. incident/remember.ts puts it into the state. */
export interface Memory extends Readonly<Pick<Workload, 'troubledSince' | 'causes' | 'rota'>> {
  readonly replacements: ReadonlyMap<Attempt, string | undefined>;
}

export interface Round {
  readonly cluster: ClusterBounds;
  readonly policies: PolicySet;
  readonly state: WorkloadState;
  readonly view: WorkloadView;
  /** Also those that another group treats. An action on an owner reaches them all the same. */
  readonly everyMember: readonly Member[];
  /** Why PodDisruptionBudgets could not be read. */
  readonly budgetsRefused?: string;
  readonly patients: readonly Patient[];
  /** Patients that a policy's `groupBy` puts in a group, whose own pass must treat them. */
  readonly referrals: readonly { readonly group: Scope; readonly patient: Patient }[];
  readonly memory: Memory;
  /** By the cluster's clock, which is `skew` ahead of ours. */
  readonly now: number;
  readonly skew: number;
}

export class RoundReader {
  private readonly views: ViewReader;
  private readonly examiner: Examiner;

  constructor(private readonly options: ReadOptions) {
    this.views = new ViewReader(options.cluster.api, () => clusterTime(options));
    this.examiner = new Examiner(options.cluster.api);
  }

  /** The objects alone, with nothing diagnosed. */
  reread({ view }: Round): Promise<WorkloadView> {
    return this.views.read(view.scope, false);
  }

  async read(state: WorkloadState): Promise<Round> {
    const { cluster, clock } = this.options;
    const { workload } = state;
    const policies = await this.options.policies();
    const whole = await this.views.read(workload.scope, usesRollback(policies));
    const now = clusterTime(this.options);

    const troubledSince = clock() - (state.wakeAt ?? 0) > ONSETS_GO_STALE ? {} : workload.troubledSince;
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
    });

    const homes = patients.map((patient) => ({ patient, group: groupOf(patient.policy, patient.object) }));
    const isHere = ({ patient, group }: (typeof homes)[number]): boolean =>
      workloadId(cluster.name, group ?? scopeOf(patient.object, patient.owners)) === state.id;
    const away = homes.filter((home) => !isHere(home));
    const elsewhere = new Set(away.map(({ patient }) => patient.ref.uid));
    const members = examined.filter(({ ref }) => !elsewhere.has(ref.uid));

    const here = homes.filter(isHere).map(({ patient }) => patient);
    const budgets = await readDisruptionBudgets(cluster.api, here);

    return {
      cluster,
      policies,
      state,
      view: { ...whole, members, disruptionBudgets: budgets.found },
      budgetsRefused: budgets.refusal,
      everyMember: examined,
      patients: here,
      referrals: workload.scope.groupLabels
        ? []
        : away.flatMap(({ group, patient }) => (group ? [{ group, patient }] : [])),
      memory: { troubledSince: onsetsOf(members, patients, troubledSince), causes, rota, replacements },
      now,
      skew: cluster.api.clockSkew(),
    };
  }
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
