// Runs during a deploy: puts one cluster's exporter and RBAC in place, or takes them away.
import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { EKSClient } from '@aws-sdk/client-eks';
import type { Context } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import {
  type Answer,
  answerCloudFormation,
  NOTHING_CREATED,
  type ResourceHandler,
} from '../../shared/adapters/aws/custom-resource.ts';
import { describeCluster } from '../../shared/adapters/aws/eks-facts.ts';
import { eksConnection } from '../../shared/adapters/aws/eks.ts';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { EXPORTER_FILE, INSTALLATION_VARIABLE, KEEP_AWAKE } from '../../shared/deploy/custom-resources.ts';
import { installationSchema } from '../../shared/deploy/settings.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import { jsonText } from '../../shared/model/json-text.ts';
import { createLogger } from '../common/telemetry.ts';
import { install } from './install.ts';
import { ObjectApi } from './object-api.ts';
import { uninstall } from './uninstall.ts';

const log = createLogger('installer');

const INSTALLED_IN = 'installed-in/';

/** `installedAs` is the physical ID from before, if it is known. */
async function work(
  job: 'install' | 'uninstall',
  installedAs: string | undefined,
  deadline: number,
  answer: Answer,
): Promise<void> {
  const installation = jsonText.pipe(installationSchema).parse(process.env[INSTALLATION_VARIABLE]);
  const name = installation.cluster;
  const eks = new EKSClient({ ...clientConfig(), maxAttempts: 6 });
  const facts = await describeCluster(eks, name).catch((error: unknown) => {
    throw new UserError(`${messageOf(error)}. In a VPC, the subnets need a NAT gateway or an endpoint for EKS.`);
  });

  // A cluster that was made again under the same name has neither our objects nor our access entry.
  const physicalId = `${INSTALLED_IN}${name}/${facts?.createdAt ?? ''}`;
  if (!facts || facts.status === 'DELETING' || (installedAs ?? physicalId) !== physicalId) {
    if (installedAs === undefined) throw new UserError(`the cluster ${name} is gone; remove it from the config`);
    log.warn('the cluster that podmedic was installed in is gone, so there is nothing to do', { cluster: name });
    return;
  }

  const cluster = new KubernetesCluster(await eksConnection(name, eks));
  const session = { api: new ObjectApi(cluster, name), installation, deadline, log };
  try {
    if (job === 'uninstall') await uninstall(session);
    else
      await install(
        session,
        await readFile(new URL(EXPORTER_FILE, import.meta.url)),
        () => (answer.physicalId = physicalId),
      );
  } finally {
    cluster.close();
  }
}

const handle: ResourceHandler = async ({ RequestType, PhysicalResourceId }, answer, deadline) => {
  if (RequestType !== 'Delete') {
    await work('install', PhysicalResourceId, deadline, answer);
  } else if (PhysicalResourceId?.startsWith(INSTALLED_IN)) {
    await work('uninstall', PhysicalResourceId, deadline, answer);
  } else if (PhysicalResourceId !== NOTHING_CREATED) {
    // CloudFormation made the ID up: it cancelled the Create, as it does when another cluster's fails. There may be
    // something to remove, but not getting in must not fail the rollback.
    await work('uninstall', undefined, deadline, answer).catch((error: unknown) => {
      log.warn('cannot clean up after a cancelled installation', { reason: messageOf(error) });
    });
  }
};

export async function handler(event: unknown, context: Context): Promise<void> {
  if (!isDeepStrictEqual(event, KEEP_AWAKE))
    await answerCloudFormation(event, context.getRemainingTimeInMillis(), log, handle);
}
