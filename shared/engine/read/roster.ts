// No selector finds a CronJob's Jobs or a custom owner's pods, so finding them takes a list of the whole namespace.
// In a large one, a pass that will not act learns only their names from a list, which passes share, and reads each
// of them afresh. While the owner has not changed, the names that it stored last time will do.
import { signsIn } from '../../diagnosis/watched-kinds.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Hint } from '../../model/hint.ts';
import type { Scope } from '../../model/incident.ts';
import type { Controller } from '../../model/kubernetes/controller.ts';
import { builtInKind, type ObjectOf } from '../../model/kubernetes/kinds.ts';
import { lastEditOf } from '../../model/kubernetes/managed-fields.ts';
import { type KubeObject, type ObjectRef, ownerOf } from '../../model/kubernetes/meta.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { type Clock, HOUR, instantOf, MINUTE, SECOND } from '../../model/time.ts';
import type { Roster } from '../../model/workload.ts';
import { ExpiringMap } from './expiring-map.ts';
import { ownerRefOf } from './owners.ts';
import { isWorthSharing, SharedReads } from './shared-reads.ts';

/** Past this, one list is cheaper than a request for each. */
const MOST_BY_NAME = 12;
/** An owner need not change when its pods do. */
const STORED_NAMES_LAST = HOUR;
/** A member that has gone may have a successor, which an older list would lack. */
const AFTER_A_LOSS = 2 * SECOND;
/** Edits are dated to the second, and a controller may make its pod a moment after. */
const EDIT_SHOWS_WITHIN = 3 * SECOND;

type MemberKind = 'Pod' | 'Job';
type Names = Readonly<Record<MemberKind, readonly string[]>>;

/** The objects themselves if they are few, or else the names that each owner has. */
type Listing =
  | { readonly objects: readonly KubeObject[] }
  | { readonly owners: readonly { readonly owner: ObjectRef; readonly names: readonly string[] }[] };

export interface Found {
  readonly pods: readonly ObjectOf<'Pod'>[];
  readonly jobs: readonly ObjectOf<'Job'>[];
  /** Present unless it was all read just now, in which case no member can be missing. */
  readonly roster?: Omit<Roster, MemberKind>;
}

export interface Search {
  readonly scope: Scope;
  readonly top: Controller | undefined;
  readonly stored: Roster | undefined;
  /** Which of these direct owners lead up to the scope. */
  readonly among: (owners: readonly ObjectRef[]) => Promise<ReadonlySet<string>>;
}

const NO_NAMES: Names = { Pod: [], Job: [] };

const namesIn = ({ pods, jobs }: Found): Set<string> =>
  new Set([...pods, ...jobs].map(({ metadata }) => metadata.name));

/** The name of a hint's owner is any text, which must not add terms to a selector. */
const isSelectable = (name: string): boolean => /^[a-z0-9][a-z0-9.-]*$/.test(name);

/** What to store for the next pass, if that could read them all by name. */
export function rosterOf(
  scope: Scope,
  { roster }: Found,
  pods: readonly KubeObject[],
  jobs: readonly KubeObject[],
): Roster | undefined {
  if (!roster || Math.max(pods.length, jobs.length) > MOST_BY_NAME) return undefined;
  const namesOf = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name).sort();
  // A controller in between makes pods of which the owner's version says nothing.
  const isDirect = pods.every((pod) => ownerOf(pod)?.uid === scope.uid);
  return {
    ownerVersion: isDirect ? roster.ownerVersion : undefined,
    listedAt: roster.listedAt,
    Pod: namesOf(pods),
    Job: namesOf(jobs),
  };
}

export const lacksSelector = (scope: Scope): boolean =>
  !scope.groupLabels && (scope.dependents === true || [undefined, 'CronJob'].includes(builtInKind(scope)));

/** A CronJob names its active runs, and the name of its latest follows from the minute for which it was scheduled. */
function runsNamedBy(top: Controller | undefined): string[] {
  if (!top || builtInKind(top) !== 'CronJob') return [];
  const active = Array.isArray(top.status?.active) ? top.status.active : [];
  const scheduled = instantOf(top.status?.lastScheduleTime);
  const latest = scheduled === undefined ? [] : [`${top.metadata.name}-${Math.floor(scheduled / MINUTE)}`];
  return [...active.flatMap(({ name }) => name ?? []), ...latest];
}

function listingOf(objects: readonly KubeObject[]): Listing {
  if (!isWorthSharing(objects.length)) return { objects };
  const owners = groupBy(objects, (object) => ownerOf(object)?.uid ?? '').flatMap((owned) => {
    const owner = ownerRefOf(owned[0]);
    return owner ? [{ owner, names: owned.map(({ metadata }) => metadata.name) }] : [];
  });
  return { owners };
}

export class RosterReader {
  private readonly listings: SharedReads<Listing>;
  /** By the scope's UID. A shared list may be older than the object that a hint is about. */
  private readonly hinted = new ExpiringMap<Names>(10 * MINUTE, 10_000);

  constructor(
    private readonly api: ClusterReader,
    private readonly clock: Clock,
  ) {
    this.listings = new SharedReads(clock);
  }

  note(scope: Scope, { kind, name, owner }: Hint): void {
    if (!lacksSelector(scope) || (kind !== 'Pod' && kind !== 'Job')) return;
    const known = this.hinted.get(scope.uid, this.clock()) ?? NO_NAMES;
    const job = kind === 'Job' ? name : owner?.kind === 'Job' ? owner.name : undefined;
    // One more than can be read by name is enough to have the namespace listed.
    const adding = (names: readonly string[], added: string | undefined): string[] =>
      [...new Set([...names, added ?? []].flat())].slice(-MOST_BY_NAME - 1);
    const names = { Pod: adding(known.Pod, kind === 'Pod' ? name : undefined), Job: adding(known.Job, job) };
    this.hinted.set(scope.uid, names, this.clock());
  }

  /** A CronJob's pods are left out, as its Jobs select them. What is found may hold objects of other workloads. */
  async find(search: Search): Promise<Found> {
    const { uid } = search.scope;
    const hinted = this.hinted.get(uid, this.clock());
    const found = await this.findWith(search, hinted ?? NO_NAMES);
    if (hinted && hinted === this.hinted.get(uid, this.clock())) {
      const present = namesIn(found);
      const left = (names: readonly string[]): string[] => names.filter((name) => present.has(name));
      this.hinted.set(uid, { Pod: left(hinted.Pod), Job: left(hinted.Job) }, this.clock());
    }
    return found;
  }

  private async findWith(search: Search, hinted: Names): Promise<Found> {
    const { scope, top, stored } = search;
    const certain = {
      Pod: [...hinted.Pod, ...(stored?.Pod ?? [])],
      Job: [...hinted.Job, ...(stored?.Job ?? []), ...runsNamedBy(top)],
    };
    if (!stored || !this.isCurrent(stored, top)) return this.fromLists(search, certain, Infinity);

    const [pods, jobs] = await Promise.all([
      builtInKind(scope) === 'CronJob' ? [] : this.named('Pod', scope, certain.Pod),
      this.named('Job', scope, certain.Job),
    ]);
    const present = namesIn({ pods, jobs });
    if (![...stored.Pod, ...stored.Job].every((name) => present.has(name)))
      return this.fromLists(search, certain, AFTER_A_LOSS);
    // The end of its trouble is judged by all its pods, and a CronJob says itself when a run ends.
    const isStillIll = builtInKind(scope) === 'CronJob' || this.anyTroubled(pods, jobs);
    return isStillIll ? { pods, jobs, roster: stored } : this.fromLists(search, certain, Infinity);
  }

  private isCurrent({ ownerVersion, listedAt }: Roster, top: Controller | undefined): boolean {
    const isUnchanged = ownerVersion !== undefined && ownerVersion === top?.metadata.resourceVersion;
    return isUnchanged && this.clock() - listedAt < STORED_NAMES_LAST;
  }

  private anyTroubled(pods: Found['pods'], jobs: Found['jobs']): boolean {
    const now = this.clock();
    return (
      pods.some((pod) => signsIn('Pod', pod, now).length > 0) || jobs.some((job) => signsIn('Job', job, now).length > 0)
    );
  }

  private async fromLists(search: Search, certain: Names, oldest: number): Promise<Found> {
    const { scope, top } = search;
    const [pods, jobs] = await Promise.all([
      builtInKind(scope) === 'CronJob' ? undefined : this.fromList('Pod', search, certain.Pod, oldest),
      scope.dependents ? undefined : this.fromList('Job', search, certain.Job, oldest),
    ]);
    const found = { pods: pods?.objects ?? [], jobs: jobs?.objects ?? [] };
    const listedAt = Math.min(pods?.listedAt ?? Infinity, jobs?.listedAt ?? Infinity);
    if (listedAt === Infinity) return found;
    const hasSeenLastEdit =
      top !== undefined && (lastEditOf(top, { withStatus: true }) ?? Infinity) + EDIT_SHOWS_WITHIN <= listedAt;
    return { ...found, roster: { listedAt, ownerVersion: hasSeenLastEdit ? top.metadata.resourceVersion : undefined } };
  }

  /** `listedAt` is absent where the namespace is small, and all its objects are returned. */
  private async fromList<K extends MemberKind>(
    kind: K,
    { scope, among }: Search,
    certain: readonly string[],
    oldest: number,
  ): Promise<{ objects: readonly ObjectOf<K>[]; listedAt?: number }> {
    const { namespace } = scope;
    const list = async (): Promise<{ value: Listing; size: number }> => {
      const objects = await this.api.list(kind, { namespace });
      return { value: listingOf(objects), size: objects.length };
    };
    const { value, at } = await this.listings.get(`${kind} ${namespace}`, list, oldest);
    if ('objects' in value) return { objects: value.objects as ObjectOf<K>[] };
    const ours = await among(value.owners.map(({ owner }) => owner));
    const listed = value.owners.filter(({ owner }) => ours.has(owner.uid)).flatMap(({ names }) => names);
    return { objects: await this.named(kind, scope, [...certain, ...listed], ours), listedAt: at };
  }

  private async named<K extends MemberKind>(
    kind: K,
    { namespace, uid }: Scope,
    names: readonly string[],
    ours?: ReadonlySet<string>,
  ): Promise<ObjectOf<K>[]> {
    const distinct = new Set(names);
    if (distinct.size > MOST_BY_NAME) {
      const isOurs = (object: KubeObject): boolean => {
        const owner = ownerOf(object)?.uid ?? '';
        return owner === uid || ours?.has(owner) === true || distinct.has(object.metadata.name);
      };
      return (await this.api.list(kind, { namespace })).filter(isOurs);
    }
    // Unlike a get, a list leaves out a pod's managedFields. The API server answers it by key all the same.
    const read = (name: string): Promise<ObjectOf<K>[]> =>
      this.api.list(kind, { namespace, fieldSelector: `metadata.name=${name}` });
    return (await Promise.all([...distinct].filter(isSelectable).map(read))).flat();
  }
}
