// Takes back an incident's changes. It works from the references in the incident and the objects in
// the cluster, never from evidence, which is redacted.
import { disown } from '../../actions/field-ownership.ts';
import { actions } from '../../actions/index.ts';
import { ACTIONS } from '../../model/action-traits.ts';
import { UnavailableError, UserError } from '../../model/errors.ts';
import type { Attempt, Incident } from '../../model/incident.ts';
import { listed } from '../../model/input/wording.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { applyPatch } from '../../model/kubernetes/strategic-patch.ts';
import type { Cluster, ClusterReader, Write } from '../../model/ports/cluster.ts';
import type { Table } from '../../model/ports/table.ts';
import { type Clock, instantOf, iso } from '../../model/time.ts';
import type { WorkloadView } from '../../model/view.ts';
import { markUndone } from '../incident/attempt-transitions.ts';
import { noteReverted, wasAskedToUndo } from '../incident/follow-changes.ts';
import { ViewReader } from '../read/view-reader.ts';
import { WorkloadState } from '../state/workload-state.ts';

const TRIES = 8;
const MOST_UNDOS_KEPT = 20;
const UNDOABLE = ACTIONS.filter((name) => actions[name].undo !== null);

export interface UndoOptions {
  readonly table: Table;
  /** The operator's own access to the cluster. */
  readonly api: Cluster;
  readonly clock: Clock;
  /** Waits a moment, for another writer to finish. */
  readonly wait: () => Promise<void>;
  readonly by: string;
}

/** Newest first, which is the order in which to undo them. */
export const changesOf = ({ attempts }: Incident): Attempt[] =>
  attempts
    .filter(({ change, undoneAt, followedBy }) => change !== undefined && (undoneAt ?? followedBy) === undefined)
    .reverse();

export const describeUndo = (attempt: Attempt): string =>
  actions[attempt.action].undo?.describe(attempt) ?? `undo ${attempt.action}`;

export type Reversal =
  | { readonly is: 'possible'; readonly write: Write | null; readonly view: WorkloadView }
  | { readonly is: 'overtaken'; readonly reason: string; readonly stands: boolean }
  /** Deleted, or in another cluster. */
  | { readonly is: 'not-found' };

export async function reversalOf(
  api: ClusterReader,
  clock: Clock,
  { scope }: Incident,
  attempt: Attempt,
): Promise<Reversal> {
  const action = actions[attempt.action];
  const view = await new ViewReader(api, clock).read(action.reach === 'pod' ? scope : attempt.target, {
    withHistory: action.restoresRevision,
  });
  if (!view.top && view.members.length === 0) return { is: 'not-found' };
  const ref = view.revisions.find(({ hash }) => hash === attempt.change?.from)?.ref;
  const kind = ref && builtInKind(ref);
  const replaced = kind && (await api.get(kind, ref.namespace, ref.name));
  const write = action.undo ? action.undo.write(attempt, view, replaced) : 'it cannot be undone';
  if (typeof write !== 'string') return { is: 'possible', write, view };
  return { is: 'overtaken', reason: write, stands: action.undo?.stands(attempt, view) ?? true };
}

/** Changes the incident and its workload together, while no pass is acting on them. */
async function amend(
  { table, clock, wait }: UndoOptions,
  { id, cluster, scope }: Incident,
  edit: (state: WorkloadState, incident: Incident) => void,
): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    const state = await WorkloadState.load(table, cluster, scope, id);
    const incident = state.incidents.find((candidate) => candidate.id === id);
    if (incident && (instantOf(state.workload.lease?.until) ?? 0) <= clock()) {
      edit(state, incident);
      if (await table.transact(state.operations(clock(), clock()))) return;
    }
    await wait();
  }
  throw new UnavailableError(`podmedic is acting on ${scope.kind}/${scope.name} right now; try again in a minute`);
}

/** The revisions on which the action is not to be repeated. */
function revisionsLeft({ action, change }: Attempt, incident: Incident, view: WorkloadView): Set<string> {
  if (actions[action].restoresRevision && change) return new Set([String(change.from)]);
  return new Set([...incident.revisions, view.currentRevision ?? '']);
}

/** The undo's own patch must not stand in the way of the team's next deploy either. */
async function disownFields(api: Cluster, { target }: Attempt): Promise<void> {
  const kind = builtInKind(target);
  for (let tries = 0; kind && tries < TRIES; tries++) {
    const object = await api.get(kind, target.namespace, target.name);
    const write = object && disown(object);
    if (!write || (await api.write(write)).outcome !== 'conflict') return;
  }
}

/** Makes the write, or says why it was certainly not made. If it throws, the write may have landed. */
async function reverse(
  { api, clock }: UndoOptions,
  incident: Incident,
  attempt: Attempt,
  first: Reversal,
): Promise<UserError | undefined> {
  const { kind, name } = attempt.target;
  let reversal = first;
  for (let tries = 0; tries < TRIES && reversal.is === 'possible'; tries++) {
    if (!reversal.write) return undefined;
    const result = await api.write(reversal.write);
    if (result.outcome === 'done') return undefined;
    if ('message' in result) return new UserError(`the cluster refused to ${describeUndo(attempt)}: ${result.message}`);
    reversal = await reversalOf(api, () => clock() + api.clockSkew(), incident, attempt);
  }
  return reversal.is === 'overtaken'
    ? new UserError(`will not ${describeUndo(attempt)}: ${reversal.reason}`)
    : new UnavailableError(`${kind}/${name} keeps changing; try again in a moment`);
}

async function undoOne(options: UndoOptions, incident: Incident, attempt: Attempt): Promise<void> {
  const { table, api, clock, by } = options;
  const { kind, namespace, name } = attempt.target;
  const now = (): number => clock() + api.clockSkew();
  const reversal = await reversalOf(api, now, incident, attempt);
  if (reversal.is === 'not-found') {
    throw new UserError(
      `the ${kind} ${namespace && `${namespace}/`}${name} that podmedic changed is not in this cluster; ` +
        `it has been deleted, or --context must name the cluster ${incident.cluster}`,
    );
  }

  if (reversal.is === 'possible') {
    // Stored before the write, so that no pass can see the trouble return and redo the change.
    const bar = { incident: incident.id, action: attempt.action, at: iso(now()) };
    await amend(options, incident, ({ workload }) => {
      const bars = [...revisionsLeft(attempt, incident, reversal.view)].map((revision) => ({ revision, ...bar }));
      workload.undone = [...workload.undone, ...bars].slice(-MOST_UNDOS_KEPT);
    });
    const refusal = await reverse(options, incident, attempt, reversal);
    if (refusal) {
      await amend(options, incident, ({ workload }) => {
        workload.undone = workload.undone.filter((other) => other.incident !== bar.incident || other.at !== bar.at);
      });
      throw refusal;
    }
  } else {
    // An earlier undo may have reached the cluster, and then been cut off.
    const { workload } = await WorkloadState.load(table, incident.cluster, incident.scope);
    const hasLanded = !reversal.stands && wasAskedToUndo(workload, incident, attempt);
    if (!hasLanded) throw new UserError(`will not ${describeUndo(attempt)}: ${reversal.reason}`);
  }

  const asLeft = applyPatch(reversal.is === 'possible' ? reversal.view.top : {}, attempt.original?.patch ?? {});
  if (actions[attempt.action].reach !== 'pod') await disownFields(api, attempt);
  await amend(options, incident, (state, stored) => {
    const same = stored.attempts.find(({ id }) => id === attempt.id) ?? attempt;
    noteReverted(state.workload, attempt, asLeft, iso(now()));
    markUndone({ state, now: now() }, stored, same, `Undone by ${by}: ${describeUndo(attempt)}`);
  });
}

/** Calls `onUndone` for each change as it is taken back, since a later one can still be refused. */
export async function undo(
  options: UndoOptions,
  incident: Incident,
  onUndone: (attempt: Attempt) => void,
): Promise<void> {
  const { id } = incident;
  const changes = changesOf(incident);
  if (changes.length === 0) {
    throw new UserError(
      incident.attempts.some(({ undoneAt }) => undoneAt !== undefined)
        ? `the changes of incident ${id} have already been undone`
        : `incident ${id} has nothing to undo; only ${listed(UNDOABLE, 'and')} can be taken back`,
    );
  }
  for (const attempt of changes) {
    await undoOne(options, incident, attempt);
    onUndone(attempt);
  }
}
