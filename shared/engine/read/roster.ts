// No selector finds a CronJob's Jobs or a custom owner's pods, so finding them takes a list of the whole namespace.
// In a large one, a pass that will not act learns only their names from a list, which passes share, and reads each
// of them afresh. While their owners have not changed, the names that it stored last time will do.
import { signsIn } from '../../diagnosis/watched-kinds.ts';
import type { Hint } from '../../model/hint.ts';
import type { Scope } from '../../model/incident.ts';
import type { Controller, Job } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { lastEditOf } from '../../model/kubernetes/managed-fields.ts';
import { type KubeObject, type ObjectRef, ownerOf } from '../../model/kubernetes/meta.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { type Clock, HOUR, instantOf, MINUTE, SECOND } from '../../model/time.ts';
import type { Roster } from '../../model/workload.ts';
import { ExpiringMap } from './expiring-map.ts';
import { type Family, podsOfJobs } from './family.ts';
import { MOST_BY_NAME, NamespaceReader } from './namespace-reader.ts';

/** An owner need not change when its pods do. */
const STORED_NAMES_LAST = HOUR;
/** A member that has gone may have a successor, which an older list would lack. */
const AFTER_A_LOSS = 2 * SECOND;
/** Edits are dated to the second, and a controller may make its pod a moment after. */
const EDIT_SHOWS_WITHIN = 3 * SECOND;

type Names = Pick<Roster, 'Pod' | 'Job'>;
const NO_NAMES: Names = { Pod: [], Job: [] };

export interface Found extends Family {
  /** When the oldest list behind it began. Absent where all was read just now, so that no member can be missing. */
  readonly listedAt?: number;
}

export interface Search {
  readonly scope: Scope;
  readonly top: Controller | undefined;
  readonly stored: Roster | undefined;
  /** The UIDs of those among these direct owners that lead up to the scope. */
  readonly among: (owners: readonly ObjectRef[]) => Promise<ReadonlySet<string>>;
}

const isCronJob = (scope: Scope): boolean => builtInKind(scope) === 'CronJob';
const namesOf = (objects: readonly KubeObject[] = []): string[] => objects.map(({ metadata }) => metadata.name).sort();
const uidsOf = (objects: readonly KubeObject[]): Set<string> => new Set(objects.map(({ metadata }) => metadata.uid));

const isListedSinceEdit = (owner: KubeObject, listedAt: number): boolean =>
  (lastEditOf(owner, { withStatus: true }) ?? Infinity) + EDIT_SHOWS_WITHIN <= listedAt;

const versionOf = (owners: readonly (KubeObject | undefined)[]): string =>
  owners
    .map((owner) => owner?.metadata.resourceVersion)
    .sort()
    .join();

export const lacksSelector = (scope: Scope): boolean =>
  !scope.groupLabels && (scope.dependents === true || isCronJob(scope) || builtInKind(scope) === undefined);

/** What to store for the next pass, if that could read them all by name. */
export function rosterOf(top: Controller | undefined, { pods, jobs = [], listedAt }: Found): Roster | undefined {
  if (!top || listedAt === undefined || Math.max(pods.length, jobs.length) > MOST_BY_NAME) return undefined;
  const owners = [top, ...jobs];
  // Any other controller in between makes pods of which these versions say nothing.
  const isCovered = pods.every((pod) => uidsOf(owners).has(ownerOf(pod)?.uid ?? ''));
  const isSure = isCovered && owners.every((owner) => isListedSinceEdit(owner, listedAt));
  return { Pod: namesOf(pods), Job: namesOf(jobs), listedAt, ownerVersions: isSure ? versionOf(owners) : undefined };
}

/** A CronJob names its active runs, and the name of its latest follows from the minute for which it was scheduled. */
function runsNamedBy({ scope, top }: Search): string[] {
  if (!top || !isCronJob(scope)) return [];
  const active = Array.isArray(top.status?.active) ? top.status.active : [];
  const scheduled = instantOf(top.status?.lastScheduleTime);
  const latest = scheduled === undefined ? [] : [`${top.metadata.name}-${Math.floor(scheduled / MINUTE)}`];
  return [...active.flatMap(({ name }) => name ?? []), ...latest];
}

export class RosterReader {
  private readonly namespaces: NamespaceReader;
  /** By the scope's UID. A shared list may be older than the object that a hint is about. */
  private readonly hinted = new ExpiringMap<Names>(10 * MINUTE, 10_000);

  constructor(
    private readonly api: ClusterReader,
    private readonly clock: Clock,
  ) {
    this.namespaces = new NamespaceReader(api, clock);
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

  /** What is found for a custom owner may hold objects of other workloads. */
  async find(search: Search): Promise<Found> {
    const { scope, stored } = search;
    const hinted = this.hinted.get(scope.uid, this.clock());
    const certain = {
      Pod: [...(hinted?.Pod ?? []), ...(stored?.Pod ?? [])],
      Job: [...(hinted?.Job ?? []), ...(stored?.Job ?? []), ...runsNamedBy(search)],
    };
    const isRecent = stored?.ownerVersions !== undefined && this.clock() - stored.listedAt < STORED_NAMES_LAST;
    const found = await (isRecent ? this.fromRoster(search, stored, certain) : this.fromLists(search, certain));
    if (hinted && hinted === this.hinted.get(scope.uid, this.clock())) {
      const left = (names: readonly string[], objects: Found['pods'] | Found['jobs']): string[] =>
        namesOf(objects).filter((name) => names.includes(name));
      this.hinted.set(
        scope.uid,
        { Pod: left(hinted.Pod, found.pods), Job: left(hinted.Job, found.jobs) },
        this.clock(),
      );
    }
    return found;
  }

  private async fromRoster(search: Search, stored: Roster, certain: Names): Promise<Found> {
    const { scope, top } = search;
    const [pods, named] = await Promise.all([
      this.namespaces.byName('Pod', scope.namespace, certain.Pod),
      this.namespaces.byName('Job', scope.namespace, certain.Job),
    ]);
    const jobs = runsAmong(scope, named);
    const present = namesOf(pods);
    if (!stored.Pod.every((name) => present.includes(name))) return this.fromLists(search, certain, AFTER_A_LOSS);
    // The end of its trouble is judged by all its pods. A CronJob says itself when a run begins or ends.
    const isStillIll = isCronJob(scope) || this.anyTroubled(pods, jobs);
    const isUnchanged = stored.ownerVersions === versionOf([top, ...jobs]);
    return isStillIll && isUnchanged ? { pods, jobs, listedAt: stored.listedAt } : this.fromLists(search, certain);
  }

  private anyTroubled(pods: readonly Pod[], jobs: readonly Job[]): boolean {
    const now = this.clock();
    return (
      pods.some((pod) => signsIn('Pod', pod, now).length > 0) || jobs.some((job) => signsIn('Job', job, now).length > 0)
    );
  }

  private async fromLists({ scope, among }: Search, certain: Names, oldest = Infinity): Promise<Found> {
    const { namespace } = scope;
    const listed = scope.dependents
      ? { objects: [] }
      : await this.namespaces.owned('Job', { namespace, among, certain: certain.Job, oldest });
    const jobs = runsAmong(scope, listed.objects);
    if (isCronJob(scope) && listed.listedAt === undefined)
      return { jobs, pods: await podsOfJobs(this.api, scope, jobs) };

    const ofRuns = (): Promise<Set<string>> => Promise.resolve(uidsOf(jobs));
    const wanted = { namespace, among: isCronJob(scope) ? ofRuns : among, certain: certain.Pod, oldest };
    const { objects, listedAt } = await this.namespaces.owned('Pod', wanted);
    // A Job can make a pod and fail by it within the life of a list, and only that pod tells why.
    const ownJobs = listed.listedAt === undefined ? jobs.filter((job) => ownerOf(job)?.uid === scope.uid) : jobs;
    const edited = listedAt === undefined ? [] : ownJobs.filter((job) => !isListedSinceEdit(job, listedAt));
    const all = [...objects, ...(await podsOfJobs(this.api, scope, edited))];
    const own = isCronJob(scope) ? all.filter((pod) => uidsOf(jobs).has(ownerOf(pod)?.uid ?? '')) : all;
    const pods = [...new Map(own.map((pod) => [pod.metadata.uid, pod])).values()];
    const times = [listed.listedAt, listedAt].filter((time) => time !== undefined);
    return { pods, jobs, listedAt: times.length > 0 ? Math.min(...times) : undefined };
  }
}

function runsAmong(scope: Scope, jobs: readonly Job[]): readonly Job[] {
  return isCronJob(scope) ? jobs.filter((job) => ownerOf(job)?.uid === scope.uid) : jobs;
}
