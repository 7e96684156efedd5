// The checks that ask the cluster itself, as the caller. They change nothing.
import type { EKSClient } from '@aws-sdk/client-eks';
import type { KubernetesObjectApi, V1SubjectAccessReview } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { eksConnection } from '../../shared/adapters/aws/eks.ts';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { errorFor } from '../../shared/adapters/kubernetes/http/failures.ts';
import { objectClient, refusalIn } from '../../shared/adapters/kubernetes/object-client.ts';
import { type Check, failed, passed, skipped, warned } from '../../shared/deploy/cluster-checks.ts';
import { CLUSTER_CALLERS, exporterName, groupName } from '../../shared/deploy/names.ts';
import { expectedGrants, isNamespacedWrite } from '../../shared/deploy/rbac.ts';
import { UnavailableError } from '../../shared/model/errors.ts';
import { describeGrant, type Grant } from '../../shared/model/kubernetes/grant.ts';
import { conditionOf } from '../../shared/model/kubernetes/meta.ts';
import type { Plain } from '../../shared/model/plain.ts';
import { attempt } from './attempt.ts';
import type { DeployedCluster } from './checkup.ts';

/** CloudFormation does nothing about a resource whose properties are the same. */
export const reinstall = (cluster: string): string =>
  `remove ${cluster} from the config, deploy, add it back and deploy again`;

const applyAgain = ({ name, install }: DeployedCluster): string =>
  install === 'gitops' ? `commit and sync what "podmedic manifests ${name}" prints` : reinstall(name);

async function isAllowed(
  client: KubernetesObjectApi,
  cluster: string,
  group: string,
  grant: Grant,
  namespace?: string,
): Promise<boolean> {
  const [resource, subresource] = grant.resource.split('/');
  const resourceAttributes = { verb: grant.verb, group: grant.group, resource, subresource, namespace };
  const review: Plain<V1SubjectAccessReview> = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { groups: [group, 'system:authenticated'], resourceAttributes },
  };
  const { status } = await client.create(review).catch((error: unknown) => {
    throw errorFor(cluster, 'create subjectaccessreviews', refusalIn(error));
  });
  return status?.allowed === true;
}

async function checkRbac(api: KubernetesCluster, deployment: string, cluster: DeployedCluster): Promise<Check> {
  const client = objectClient(api);
  const limit = pLimit(8);
  const lacking: string[] = [];
  const excess: string[] = [];
  for (const caller of CLUSTER_CALLERS) {
    const whose = async (grants: readonly Grant[], allowed: boolean): Promise<string[]> => {
      const answers = await limit.map(grants, (grant) =>
        isAllowed(
          client,
          cluster.name,
          groupName(deployment, caller),
          grant,
          allowed || !isNamespacedWrite(grant) ? undefined : cluster.writesIn,
        ),
      );
      const found = grants.filter((_, index) => answers[index] === allowed).map(describeGrant);
      const more = found.length > 5 ? `, and ${found.length - 5} more` : '';
      return found.length === 0
        ? []
        : [`${caller} ${allowed ? 'may' : 'may not'} ${found.slice(0, 5).join(', ')}${more}`];
    };
    const { granted, withheld } = expectedGrants(caller, cluster);
    lacking.push(...(await whose(granted, false)));
    const confined = cluster.writesIn === undefined ? [] : granted.filter(isNamespacedWrite);
    excess.push(...(await whose([...withheld, ...confined], true)));
  }
  if (lacking.length > 0) return failed('rbac', lacking.join('; '), applyAgain(cluster));
  if (excess.length === 0) return passed('rbac', 'the functions hold what their actions need, and no other write');
  const fix = `remove other bindings of the group ${groupName(deployment, 'remediate')}, or ${applyAgain(cluster)}`;
  return warned('rbac', `${excess.join('; ')}, which the deploy did not ask for`, fix);
}

async function checkExporter(api: KubernetesCluster, deployment: string, cluster: DeployedCluster): Promise<Check> {
  const name = exporterName(deployment);
  const found = await api.get('Deployment', cluster.namespace, name);
  if (!found) return failed('exporter', `there is no Deployment ${cluster.namespace}/${name}`, applyAgain(cluster));
  if (found.spec?.replicas === 0) {
    return failed(
      'exporter',
      'it is scaled to zero',
      `run "kubectl -n ${cluster.namespace} scale deploy/${name} --replicas=1"`,
    );
  }
  return conditionOf(found, 'Available')?.status === 'True'
    ? passed('exporter', 'it is Ready')
    : failed('exporter', 'it is not Ready', `run "podmedic diagnose -n ${cluster.namespace}" against that cluster`);
}

export const insideChecks = (eks: EKSClient, deployment: string, cluster: DeployedCluster): Promise<Check[]> =>
  attempt('rbac', async () => {
    const api = new KubernetesCluster(await eksConnection(cluster.name, eks));
    const inside = (id: string, check: typeof checkRbac): Promise<Check[]> =>
      attempt(id, () =>
        check(api, deployment, cluster).catch((error: unknown) => {
          // A private endpoint that this machine cannot reach may be fine for the functions.
          if (error instanceof UnavailableError) return skipped(id, error.message);
          throw error;
        }),
      );
    try {
      return (await Promise.all([inside('rbac', checkRbac), inside('exporter', checkExporter)])).flat();
    } finally {
      api.close();
    }
  });
