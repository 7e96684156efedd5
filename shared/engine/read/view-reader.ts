import pLimit from 'p-limit';
import { jobTrouble, podTroubles } from '../../diagnosis/trouble.ts';
import { workByStatus } from '../../diagnosis/work.ts';
import { ForbiddenError } from '../../model/errors.ts';
import type { Scope } from '../../model/incident.ts';
import { type Controller, jobResult } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, ownerOf, refOf } from '../../model/kubernetes/meta.ts';
import { isFinished, type Pod } from '../../model/kubernetes/pod.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { type Clock, MINUTE } from '../../model/time.ts';
import type { Member, Owner, Revision, WorkloadView } from '../../model/view.ts';
import { ExpiringMap } from './expiring-map.ts';
import { readFamily } from './family.ts';
import { isGoing, OwnerReader, scopeOf } from './owners.ts';
import { currentRevisionOf, historyOf, revisionOf } from './revisions.ts';
import { selectorOf } from './selector.ts';

const READS_AT_ONCE = 8;

/** A pod whose controller or namespace is about to delete it needs nothing from us, unless the deletion sticks. */
function isBeingCleared({ object, owners }: Member, namespace: KubeObject | undefined): boolean {
  if (object.metadata.deletionTimestamp !== undefined) return false;
  if (namespace?.metadata.deletionTimestamp !== undefined) return true;
  const job = owners[0] && builtInKind(owners[0].ref) === 'Job' ? owners[0].object : undefined;
  return owners.some(isGoing) || (job !== undefined && jobResult(job) !== undefined && !isFinished(object));
}

function memberOf(object: KubeObject, owners: readonly Owner[], scope: Scope, now: number): Member {
  const pod = object.kind === 'Pod' ? (object as Pod) : undefined;
  const troubles = pod ? podTroubles(pod, now) : [jobTrouble(object, now)].filter((found) => !!found);
  return {
    ref: refOf(object),
    object,
    pod,
    owners,
    revision: scope.groupLabels ? '' : revisionOf(object, owners),
    troubles,
    work: pod && workByStatus(pod, now),
  };
}

export class ViewReader {
  /**
   * The top owner of each direct owner. A custom resource has no selector, so all its namespace's pods are listed;
   * this saves reading every other workload's owners each time. It is used only to leave pods out.
   */
  private readonly tops = new ExpiringMap<string>(5 * MINUTE, 10_000);

  constructor(
    private readonly api: ClusterReader,
    private readonly clusterTime: Clock,
  ) {}

  /** `withHistory` adds a StatefulSet's or DaemonSet's revisions, which only rollback is granted the right to list. */
  async read(scope: Scope, withHistory: boolean): Promise<WorkloadView> {
    const owners = new OwnerReader(this.api);
    const [owner, namespace] = await Promise.all([
      scope.groupLabels ? undefined : owners.read(scope),
      this.readNamespace(scope.namespace),
    ]);
    const top = owner?.object;
    const { pods, jobs = [], replicaSets = [] } = await readFamily(this.api, scope, top);
    owners.know([...jobs, ...replicaSets]);

    const busy = new Set(pods.filter((pod) => !isFinished(pod)).map((pod) => ownerOf(pod)?.uid));
    const idleJobs = jobs.filter((job) => !busy.has(job.metadata.uid) && !jobResult(job));
    const [members, history] = await Promise.all([
      this.membersAmong([...pods, ...idleJobs], scope, owners),
      top ? this.readHistory(top, replicaSets, withHistory) : [],
    ]);
    return {
      scope,
      top,
      deleted: owner !== undefined && isGoing(owner),
      ...namespace,
      members: members.map((member) =>
        isBeingCleared(member, namespace.namespace) ? { ...member, troubles: [] } : member,
      ),
      jobs,
      revisions: history,
      currentRevision: currentRevisionOf(top, history),
    };
  }

  private async membersAmong(objects: readonly KubeObject[], scope: Scope, owners: OwnerReader): Promise<Member[]> {
    const now = this.clusterTime();
    const found = await pLimit(READS_AT_ONCE).map(objects, async (object) => {
      const ownerUid = ownerOf(object)?.uid;
      const knownTop = ownerUid === undefined ? undefined : this.tops.get(ownerUid, now);
      const isCustom = !scope.groupLabels && builtInKind(scope) === undefined;
      if (isCustom && (knownTop ?? scope.uid) !== scope.uid) return [];

      const chain = await owners.chainOf(object);
      const home = scopeOf(object, chain);
      if (isCustom && ownerUid !== undefined && !knownTop) this.tops.set(ownerUid, home.uid, now);
      const belongs = scope.groupLabels ?? (home.uid === scope.uid && home.dependents === scope.dependents);
      return belongs ? [memberOf(object, chain, scope, now)] : [];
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

  private async readHistory(top: Controller, replicaSets: readonly Controller[], wanted: boolean): Promise<Revision[]> {
    const kind = builtInKind(top);
    if (!wanted || (kind !== 'StatefulSet' && kind !== 'DaemonSet')) return historyOf(top, replicaSets);
    const selected = { namespace: top.metadata.namespace, labelSelector: selectorOf(top) };
    try {
      return historyOf(top, await this.api.list('ControllerRevision', selected));
    } catch (error) {
      // With no history, rollback is held and everything else goes on.
      if (error instanceof ForbiddenError) return [];
      throw error;
    }
  }
}
