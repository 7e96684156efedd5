// The pods, Jobs and ReplicaSets that may belong to a scope, with as few and as narrow lists as its kind allows.
import { ANNOTATIONS } from '../../model/annotations.ts';
import type { Scope } from '../../model/incident.ts';
import type { Controller, Job } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { ownerOf } from '../../model/kubernetes/meta.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { equalitySelector } from '../../model/kubernetes/selector.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { RERUN_LABEL } from '../../model/rerun.ts';
import type { Found } from './roster.ts';
import { selectorOf } from './selector.ts';

export interface Family {
  readonly pods: readonly Pod[];
  readonly jobs?: readonly Job[];
  readonly replicaSets?: readonly Controller[];
}

const MOST_JOBS_BY_NAME = 40;

async function withPods(api: ClusterReader, { namespace }: Scope, jobs: readonly Job[]): Promise<Family> {
  if (jobs.length === 0) return { pods: [] };
  const names = jobs.map(({ metadata }) => metadata.name).join(',');
  const labelSelector = jobs.length > MOST_JOBS_BY_NAME ? 'job-name' : `job-name in (${names})`;
  return { jobs, pods: await api.list('Pod', { namespace, labelSelector }) };
}

/** `found` stands in for the lists of a whole namespace. */
export async function readFamily(
  api: ClusterReader,
  scope: Scope,
  top: Controller | undefined,
  found?: Found,
): Promise<Family> {
  const { namespace, groupLabels } = scope;
  const kind = builtInKind(scope);
  const selected = { namespace, labelSelector: groupLabels ? equalitySelector(groupLabels) : kind && selectorOf(top) };

  if (kind === 'Pod' && !scope.dependents) return { pods: top ? [top] : [] };
  if (kind === 'CronJob') {
    const jobs = found?.jobs ?? (await api.list('Job', { namespace }));
    return withPods(
      api,
      scope,
      jobs.filter((job) => ownerOf(job)?.uid === scope.uid),
    );
  }
  if (found) return found;
  if (kind === 'Job' && top?.metadata.annotations?.[ANNOTATIONS.rerun] !== undefined) {
    const reruns = await api.list('Job', { namespace, labelSelector: `${RERUN_LABEL}=${scope.uid}` });
    return withPods(api, scope, [top, ...reruns]);
  }
  const [pods, replicaSets, jobs] = await Promise.all([
    api.list('Pod', selected),
    kind === 'Deployment' ? api.list('ReplicaSet', selected) : undefined,
    kind === undefined ? api.list('Job', selected) : undefined,
  ]);
  return { pods, replicaSets, jobs: kind === 'Job' && top ? [top] : jobs };
}
