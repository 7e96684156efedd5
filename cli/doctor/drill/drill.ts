// `doctor --drill`: breaks two workloads in a namespace of its own, follows them, and removes the namespace.
import { EKSClient } from '@aws-sdk/client-eks';
import type { KubernetesObject, KubernetesObjectApi } from '@kubernetes/client-node';
import { eksConnection } from '../../../shared/adapters/aws/eks.ts';
import { KubernetesCluster } from '../../../shared/adapters/kubernetes/cluster.ts';
import { errorFor } from '../../../shared/adapters/kubernetes/http/failures.ts';
import { objectClient, refusalIn } from '../../../shared/adapters/kubernetes/object-client.ts';
import type { Check } from '../../../shared/deploy/cluster-checks.ts';
import { exporterName } from '../../../shared/deploy/names.ts';
import { restrictedNamespace } from '../../../shared/deploy/objects.ts';
import { randomId } from '../../../shared/engine/ids.ts';
import { UserError } from '../../../shared/model/errors.ts';
import { listed } from '../../../shared/model/input/wording.ts';
import { kindAndName } from '../../../shared/model/kubernetes/meta.ts';
import { printable } from '../../../shared/redaction/printable.ts';
import { confirm } from '../../confirm.ts';
import { durationFlag } from '../../flag-values.ts';
import { note } from '../../output/print.ts';
import { attempt } from '../attempt.ts';
import type { CheckedCluster, Checkup } from '../checkup.ts';
import { follow, type Trail } from './links.ts';
import { drillPatients, exporterPodSchema } from './patients.ts';

export interface DrillOptions {
  readonly yes?: boolean;
  readonly patience: string;
}

export interface DrillResult {
  readonly title: string;
  readonly checks: readonly Check[];
}

async function followToEnd(trail: Trail): Promise<DrillResult> {
  const checks: Check[] = [];
  const title = kindAndName(trail);
  const failure = await attempt('drill', async () => {
    for await (const check of follow(trail)) {
      note(printable(`${title}: ${check.id} ${check.status}`));
      checks.push(check);
    }
    return [];
  });
  return { title, checks: [...checks, ...failure] };
}

async function create(client: KubernetesObjectApi, cluster: string, object: KubernetesObject): Promise<void> {
  await client.create(object).catch((error: unknown) => {
    throw errorFor(cluster, `create the drill's ${object.kind ?? 'object'}`, refusalIn(error));
  });
}

async function play(
  place: Omit<Trail, 'kind' | 'name' | 'signal'>,
  patients: readonly KubernetesObject[],
): Promise<DrillResult[]> {
  const client = objectClient(place.api);
  const scratch = restrictedNamespace(place.namespace, { 'podmedic/drill': 'true' });
  const interruption = new AbortController();
  const interrupt = (): void => {
    interruption.abort();
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  await create(client, place.cluster, scratch);
  try {
    for (const patient of patients) await create(client, place.cluster, patient);
    const { signal } = interruption;
    return await Promise.all(
      patients.map(({ kind = '', metadata }) => followToEnd({ ...place, signal, kind, name: metadata?.name ?? '' })),
    );
  } catch (error) {
    throw interruption.signal.aborted ? new UserError('the drill was interrupted') : error;
  } finally {
    const leftOver = `The namespace could not be deleted. Run: kubectl delete namespace ${place.namespace}`;
    note(
      await client.delete(scratch).then(
        () => `Deleted the namespace ${place.namespace}.`,
        () => leftOver,
      ),
    );
  }
}

export async function drill(
  { aws, deployment }: Checkup,
  clusters: readonly CheckedCluster[],
  options: DrillOptions,
): Promise<DrillResult[]> {
  const patience = durationFlag('--patience', options.patience);
  const [only, another] = clusters;
  if (another) throw new UserError(`a drill takes one cluster; name ${listed(clusters.map(({ name }) => name))}`);
  if (!deployment || !only?.deployed)
    throw new UserError('a drill needs a cluster that is deployed; run "npx cdk deploy" first');

  const api = new KubernetesCluster(await eksConnection(only.name, new EKSClient(aws)));
  try {
    const exporter = await api.get('Deployment', only.deployed.namespace, exporterName(deployment.name));
    const pod = exporterPodSchema.safeParse(exporter?.spec?.template?.spec).data;
    if (!pod) throw new UserError(`${only.name} has no exporter; run "podmedic doctor" with no --drill for the fix`);
    const namespace = `podmedic-drill-${randomId()}`;
    note(
      `This starts one crashing pod and one stuck Job in the new namespace ${namespace} of ${only.name}, and then deletes it.`,
    );
    note('Your policies apply to them, and the notices are real: a pager may ring.');
    if (!(await confirm(options))) throw new UserError('nothing was started');
    return await play({ deployment, api, cluster: only.name, namespace, patience }, drillPatients(namespace, pod));
  } finally {
    api.close();
  }
}
