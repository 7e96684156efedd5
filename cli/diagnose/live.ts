import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { ForbiddenError, UserError } from '../../shared/model/errors.ts';
import { WATCHED_KINDS, type WatchedKind } from '../../shared/model/hint.ts';
import { KINDS, type ObjectOf } from '../../shared/model/kubernetes/kinds.ts';
import type { KubeObject } from '../../shared/model/kubernetes/meta.ts';
import type { ClusterReader, ListOptions } from '../../shared/model/ports/cluster.ts';
import type { WorkloadName } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import type { Shelves } from './inventory.ts';
import { examine, type Examined } from './survey.ts';

/** Someone who may read pods but not their owners still gets an answer. */
const unlessForbidden =
  <T>(fallback: (error: ForbiddenError) => T) =>
  (error: unknown): T => {
    if (error instanceof ForbiddenError) return fallback(error);
    throw error;
  };

/** Pods come last: an owner that gets its pod between the two lists is then seen to have it. */
async function listAll(reader: ClusterReader, scope: ListOptions, notes: string[]): Promise<Shelves> {
  const lists = new Map<WatchedKind, Map<string, KubeObject>>();
  const refusals = new Map<WatchedKind, string>();
  const list = async (kind: WatchedKind, options: ListOptions): Promise<void> => {
    const objects: KubeObject[] = await reader.list(kind, options);
    lists.set(kind, new Map(objects.map((object) => [`${object.metadata.namespace}/${object.metadata.name}`, object])));
  };
  // A workload need not bear the labels of its pods.
  const listOwners = (kind: WatchedKind): Promise<unknown> =>
    list(kind, kind === 'Job' ? scope : { namespace: scope.namespace }).catch(
      unlessForbidden(({ message }) => refusals.set(kind, message)),
    );
  await Promise.all(WATCHED_KINDS.filter((kind) => kind !== 'Pod').map(listOwners));
  await list('Pod', scope);

  const refused = WATCHED_KINDS.filter((kind) => refusals.has(kind));
  if (refused[0] !== undefined) {
    const resources = refused.map((kind) => KINDS[kind].resource).join(', ');
    notes.push(`Trouble that shows in no pod was not looked for among ${resources}: ${refusals.get(refused[0]) ?? ''}`);
  }
  return {
    each: <K extends WatchedKind>(kind: K) => (lists.get(kind)?.values() ?? []) as Iterable<ObjectOf<K>>,
    find: <K extends WatchedKind>(kind: K, namespace: string, name: string) =>
      lists.get(kind)?.get(`${namespace}/${name}`) as ObjectOf<K> | undefined,
  };
}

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
    const notes: string[] = [];
    const shelves = await listAll(cluster, { namespace, labelSelector: options.selector }, notes);
    const present = now ?? Date.now() + cluster.clockSkew();
    const { selector, eager: isEager = false } = options;
    const source = { reader: cluster, context: connection.context, shelves, selector, isEager, now: present, notes };
    const examination = await examine(source, workloads);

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
