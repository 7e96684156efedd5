import type { Connection } from '../../shared/adapters/kubernetes/connect/connection.ts';
import { UserError } from '../../shared/model/errors.ts';

const LONGEST_NAME = 100;

/** `aws eks update-kubeconfig` and eksctl put more than the cluster's name into a context's. */
export const clusterNameOf = ({ name }: Pick<Connection, 'name'>): string =>
  /^arn:[^:]+:eks:.*:cluster\/(.+)$/.exec(name)?.[1] ?? /^(?:.*@)?([^.]+)\.[^.]+\.eksctl\.io$/.exec(name)?.[1] ?? name;

/** What the engine calls the cluster, and the namespace that it takes for its own. */
export function identityOf(
  connection: Pick<Connection, 'name' | 'namespace' | 'inCluster'>,
  given?: string,
): { name: string; ownNamespace: string } {
  const { PODMEDIC_CLUSTER, PODMEDIC_NAMESPACE } = process.env;
  const name = [given, PODMEDIC_CLUSTER].find(Boolean) ?? clusterNameOf(connection);
  if (name.length > LONGEST_NAME) {
    throw new UserError(
      `the cluster's name is over ${LONGEST_NAME} characters; give a shorter one with --cluster-name`,
    );
  }
  const inPod = connection.inCluster ? connection.namespace : undefined;
  return { name, ownNamespace: [PODMEDIC_NAMESPACE, inPod].find(Boolean) ?? 'podmedic' };
}
