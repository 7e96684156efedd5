import pLimit from 'p-limit';
import { suspicionsOf } from '../../diagnosis/examination.ts';
import type { Sensitivity } from '../../diagnosis/sensitivity.ts';
import { traitsOf } from '../../diagnosis/watched-kinds.ts';
import { workByStatus } from '../../diagnosis/work.ts';
import type { Relatives, Trouble } from '../../model/diagnosis.ts';
import { ForbiddenError } from '../../model/errors.ts';
import type { Scope } from '../../model/incident.ts';
import { type Controller, jobResult } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, type ObjectRef, ownerOf, refOf } from '../../model/kubernetes/meta.ts';
import { isFinished, type Pod } from '../../model/kubernetes/pod.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { type Clock, MINUTE } from '../../model/time.ts';
import type { Member, Owner, WorkloadView } from '../../model/view.ts';
import type { Roster } from '../../model/workload.ts';
import { controllerAmong, isController, revisionLacked } from './controllers.ts';
import { ExpiringMap } from './expiring-map.ts';
import { readFamily } from './family.ts';
import { isGoing, OwnerReader, ownerRefOf, scopeOf } from './owners.ts';
import { type Found, lacksSelector, rosterOf, RosterReader } from './roster.ts';
import { currentRevisionOf, readHistory, revisionOf } from './revisions.ts';

const READS_AT_ONCE = 8;

/** A pod whose controller or namespace is about to delete it needs nothing from us, unless the deletion sticks. */
function isBeingCleared({ object, owners }: Member, namespace: KubeObject | undefined): boolean {
  if (object.metadata.deletionTimestamp !== undefined) return false;
  if (namespace?.metadata.deletionTimestamp !== undefined) return true;
  const job = object.kind === 'Pod' && owners[0] && builtInKind(owners[0].ref) === 'Job' ? owners[0].object : undefined;
  return owners.some(isGoing) || (job !== undefined && jobResult(job) !== undefined && !isFinished(object));
}

export interface ViewOptions {
  /** Adds a StatefulSet's or DaemonSet's revisions. */
  readonly withHistory: boolean;
  readonly sensitivity?: Sensitivity;
  /** Under a custom owner: controllers to look at, beside those of its pods. */
  readonly controllers?: readonly ObjectRef[];
  /** For a pass that will not act. In a large namespace, it may then miss a healthy member that is seconds old. */
  readonly sharing?: { readonly roster: Roster | undefined };
}

export interface ReadView extends WorkloadView {
  /** Whether its members were found by a list that is older than the pass. */
  readonly isBorrowed?: boolean;
  readonly roster?: Roster;
}

interface Reading {
  readonly scope: Scope;
  readonly owners: OwnerReader;
  readonly now: number;
  /** UIDs of the owners that have an unfinished pod. */
  readonly busy: ReadonlySet<string | undefined>;
  suspicionsOf(object: KubeObject): Trouble[];
}

function memberOf(object: KubeObject, owners: readonly Owner[], reading: Reading): Member {
  const { scope, now, busy } = reading;
  const pod = object.kind === 'Pod' ? (object as Pod) : undefined;
  const isBusyJob = !pod && busy.has(object.metadata.uid);
  const troubles = isBusyJob ? [] : (traitsOf(object)?.troubles(object, now) ?? []);
  return {
    ref: refOf(object),
    object,
    pod,
    owners,
    revision: scope.groupLabels ? '' : revisionOf(object, owners),
    troubles,
    suspicions: reading.suspicionsOf(object),
    work: pod && workByStatus(pod, now),
  };
}

/** Leaves out what was found of other workloads. */
function ownAmong(scope: Scope, members: readonly Member[], { jobs = [], listedAt }: Found): Found {
  const inChains = new Set(members.flatMap(({ ref, owners }) => [ref.uid, ...owners.map((owner) => owner.ref.uid)]));
  return {
    listedAt,
    pods: members.flatMap(({ pod }) => pod ?? []),
    jobs: jobs.filter((job) => ownerOf(job)?.uid === scope.uid || inChains.has(job.metadata.uid)),
  };
}

export class ViewReader {
  /**
   * The top owner of each direct owner. A custom resource has no selector, so all its namespace's pods are listed;
   * this saves reading every other workload's owners each time. It is used only to leave pods out.
   */
  private readonly tops = new ExpiringMap<Promise<string | undefined>>(5 * MINUTE, 10_000);
  readonly rosters: RosterReader;

  constructor(
    private readonly api: ClusterReader,
    private readonly clusterTime: Clock,
  ) {
    this.rosters = new RosterReader(api, clusterTime);
  }

  async read(scope: Scope, options: ViewOptions): Promise<ReadView> {
    const { withHistory, sensitivity = {}, controllers = [], sharing } = options;
    const owners = new OwnerReader(this.api);
    if (isNodeScope(scope)) {
      const node = await owners.read(scope);
      return { scope, top: node.object, deleted: isGoing(node), members: [], jobs: [], replicaSets: [], revisions: [] };
    }
    const [owner, namespace] = await Promise.all([
      scope.groupLabels ? undefined : owners.read(scope),
      this.readNamespace(scope.namespace),
    ]);
    const top = owner?.object;
    const among = (direct: readonly ObjectRef[]): Promise<Set<string>> => this.leadingTo(scope, direct, owners);
    const named =
      sharing && lacksSelector(scope)
        ? await this.rosters.find({ scope, top, stored: sharing.roster, among })
        : undefined;
    const { pods, jobs = [], replicaSets = [] } = named ?? (await readFamily(this.api, scope, top));
    owners.know([...jobs, ...replicaSets]);

    const busy = new Set(pods.filter((pod) => !isFinished(pod)).map((pod) => ownerOf(pod)?.uid));
    const now = this.clusterTime();
    const relatives: Relatives = { top, pods, jobs, replicaSets };
    const reading: Reading = {
      ...{ scope, owners, now, busy },
      suspicionsOf: (object) => suspicionsOf(object, relatives, now, sensitivity),
    };
    const isIdle = (job: Controller): boolean => !busy.has(job.metadata.uid) && !jobResult(job);
    const jobsToExamine = jobs.filter((job) => isIdle(job) || reading.suspicionsOf(job).length > 0);
    const [found, history] = await Promise.all([
      this.membersAmong([...pods, ...jobsToExamine], reading),
      top ? readHistory(this.api, top, replicaSets, withHistory) : [],
    ]);
    const currentRevision = currentRevisionOf(top, history);
    const lacking = (await this.controllersInTrouble(top, found, controllers, reading)).map((member) => ({
      ...member,
      revision: revisionLacked(member.object, relatives, currentRevision, now),
    }));
    const members = [...found, ...lacking];
    return {
      scope,
      top,
      deleted: owner !== undefined && isGoing(owner),
      ...namespace,
      members: members.map((member) =>
        isBeingCleared(member, namespace.namespace) ? { ...member, troubles: [], suspicions: [] } : member,
      ),
      jobs,
      replicaSets,
      revisions: history,
      currentRevision,
      isBorrowed: named?.listedAt !== undefined,
      roster: named && rosterOf(top, ownAmong(scope, found, named)),
    };
  }

  /** Owners of the scope's own kind are taken for its peers unread, as a namespace may have thousands. */
  private async leadingTo(scope: Scope, direct: readonly ObjectRef[], owners: OwnerReader): Promise<Set<string>> {
    const strangers = builtInKind(scope) === 'CronJob' ? [] : direct.filter(({ kind }) => kind !== scope.kind);
    const ours = await pLimit(READS_AT_ONCE).map(strangers, async (owner) =>
      (await this.topOf(owner, owners)) === scope.uid ? owner.uid : [],
    );
    return new Set([scope.uid, ...ours.flat()]);
  }

  /** Undefined if it could not be read. */
  private topOf(owner: ObjectRef, owners: OwnerReader): Promise<string | undefined> {
    const now = this.clusterTime();
    const known = this.tops.get(owner.uid, now);
    if (known) return known;
    const top = owners.chainFrom(owner).then(
      (chain) => chain.at(-1)?.ref.uid,
      () => undefined,
    );
    this.tops.set(owner.uid, top, now);
    return top;
  }

  private async controllersInTrouble(
    top: Controller | undefined,
    members: readonly Member[],
    known: readonly ObjectRef[],
    reading: Reading,
  ): Promise<Member[]> {
    if (reading.scope.groupLabels) return [];
    const named = await Promise.all(known.map((ref) => reading.owners.read(ref)));
    const ofPods = members.map(({ object, owners }) => controllerAmong(object, owners));
    const all = top && isController(top) ? [top] : [...named, ...ofPods].flatMap((owner) => owner?.object ?? []);
    return this.membersAmong(
      [...new Set(all)].filter((controller) => reading.suspicionsOf(controller).length > 0),
      reading,
    );
  }

  private async membersAmong(objects: readonly KubeObject[], reading: Reading): Promise<Member[]> {
    const { scope, owners } = reading;
    const isCustom = !scope.groupLabels && builtInKind(scope) === undefined;
    const found = await pLimit(READS_AT_ONCE).map(objects, async (object) => {
      const owner = isCustom ? ownerRefOf(object) : undefined;
      const knownTop = owner && (await this.topOf(owner, owners));
      if ((knownTop ?? scope.uid) !== scope.uid) return [];

      const chain = await owners.chainOf(object);
      const home = scopeOf(object, chain);
      const belongs = scope.groupLabels ?? (home.uid === scope.uid && home.dependents === scope.dependents);
      return belongs ? [memberOf(object, chain, reading)] : [];
    });
    return found.flat();
  }

  private async readNamespace(name: string): Promise<Pick<WorkloadView, 'namespace' | 'forbidden'>> {
    try {
      return { namespace: await this.api.get('Namespace', '', name) };
    } catch (error) {
      if (error instanceof ForbiddenError) return { forbidden: error.message };
      throw error;
    }
  }
}
