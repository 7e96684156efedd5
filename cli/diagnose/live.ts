import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { ForbiddenError, UserError } from '../../shared/model/errors.ts';
import type { Job } from '../../shared/model/kubernetes/controller.ts';
import type { ClusterReader, ListOptions } from '../../shared/model/ports/cluster.ts';
import type { WorkloadName } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import { examine, type Examined } from './survey.ts';

/** Someone who may read pods but not their owners still gets an answer. */
const unlessForbidden =
  <T>(fallback: (error: ForbiddenError) => T) =>
  (error: unknown): T => {
    if (error instanceof ForbiddenError) return fallback(error);
    throw error;
  };

/** An empty answer for a misspelt name would read as "all is well". */
async function checkExists(
  reader: ClusterReader,
  namespace: string,
  workloads: readonly WorkloadName[],
): Promise<void> {
  const exists = (read: Promise<unknown>): Promise<boolean> =>
    read.then(
      Boolean,
      unlessForbidden(() => true),
    );
  if (!(await exists(reader.get('Namespace', '', namespace)))) {
    throw new UserError(`There is no namespace ${namespace}. "kubectl get namespaces" lists them.`);
  }
  for (const { kind, name } of workloads) {
    if (await exists(reader.get(kind, namespace, name))) continue;
    throw new UserError(`There is no ${kind} ${name} in the namespace ${namespace}. Name another with -n.`);
  }
}

export async function examineLive(
  workloads: readonly WorkloadName[],
  options: DiagnoseOptions,
  now: number | undefined,
): Promise<Examined> {
  if (options.allNamespaces && workloads.length > 0) {
    throw new UserError('A workload is named within one namespace. Use -n in place of -A.');
  }
  const connection = await connect({ kubeconfig: options.kubeconfig, context: options.context, env: process.env });
  const cluster = new KubernetesCluster(connection);
  try {
    const namespace = options.allNamespaces ? undefined : (options.namespace ?? connection.namespace ?? 'default');
    const scope: ListOptions = { namespace, labelSelector: options.selector };
    const notes: string[] = [];
    const withoutJobs = unlessForbidden((error): Job[] => {
      notes.push(`Jobs that have no pod were not looked for: ${error.message}`);
      return [];
    });
    // Jobs first: one that gets its pod between the two lists is then seen to have it.
    const jobs = await cluster.list('Job', scope).catch(withoutJobs);
    const pods = await cluster.list('Pod', scope);
    const present = now ?? Date.now() + cluster.clockSkew();
    const examination = await examine({ reader: cluster, pods, jobs, now: present, notes }, workloads);

    const unseen = workloads.filter((workload) => !examination.seen.has(workload));
    if (namespace !== undefined && (examination.examined === 0 || unseen.length > 0))
      await checkExists(cluster, namespace, unseen);
    return {
      ...examination,
      now: present,
      where: namespace === undefined ? 'any namespace' : `the namespace ${namespace}`,
    };
  } finally {
    cluster.close();
  }
}
