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
import { selectorOf } from './selector.ts';

export interface Family {
  readonly pods: readonly Pod[];
  readonly jobs?: readonly Job[];
  readonly replicaSets?: readonly Controller[];
}

const MOST_JOBS_BY_NAME = 40;

export async function podsOfJobs(api: ClusterReader, { namespace }: Scope, jobs: readonly Job[]): Promise<Pod[]> {
  if (jobs.length === 0) return [];
  const names = jobs.map(({ metadata }) => metadata.name).join(',');
  const labelSelector = jobs.length > MOST_JOBS_BY_NAME ? 'job-name' : `job-name in (${names})`;
  return api.list('Pod', { namespace, labelSelector });
}

export async function readFamily(api: ClusterReader, scope: Scope, top: Controller | undefined): Promise<Family> {
  const { namespace, groupLabels } = scope;
  const kind = builtInKind(scope);
  const selected = { namespace, labelSelector: groupLabels ? equalitySelector(groupLabels) : kind && selectorOf(top) };

  if (kind === 'Pod' && !scope.dependents) return { pods: top ? [top] : [] };
  if (kind === 'CronJob') {
    const runs = (await api.list('Job', { namespace })).filter((job) => ownerOf(job)?.uid === scope.uid);
    return { jobs: runs, pods: await podsOfJobs(api, scope, runs) };
  }
  if (kind === 'Job' && top?.metadata.annotations?.[ANNOTATIONS.rerun] !== undefined) {
    const reruns = await api.list('Job', { namespace, labelSelector: `${RERUN_LABEL}=${scope.uid}` });
    return { jobs: [top, ...reruns], pods: await podsOfJobs(api, scope, [top, ...reruns]) };
  }
  const [pods, replicaSets, jobs] = await Promise.all([
    api.list('Pod', selected),
    kind === 'Deployment' ? api.list('ReplicaSet', selected) : undefined,
    kind === undefined ? api.list('Job', selected) : undefined,
  ]);
  return { pods, replicaSets, jobs: kind === 'Job' && top ? [top] : jobs };
}
