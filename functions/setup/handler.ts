// Runs during a deploy: checks each cluster, and stores the config's policies.
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { SSMClient } from '@aws-sdk/client-ssm';
import type { Context } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { answerCloudFormation, type ResourceHandler } from '../../shared/adapters/aws/custom-resource.ts';
import { isAccessDenied } from '../../shared/adapters/aws/errors.ts';
import { PolicyParameters } from '../../shared/adapters/aws/policy-parameters.ts';
import { clusterCheckSchema, POLICY_SEED, policySeedSchema } from '../../shared/deploy/custom-resources.ts';
import { deploymentNameSchema } from '../../shared/model/deployment.ts';
import { messageOf } from '../../shared/model/errors.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import { createLogger } from '../common/telemetry.ts';
import { checkCluster } from './check-cluster.ts';
import { LastCheck } from './last-check.ts';

const log = createLogger('setup');

/** A right that the same update has granted can be denied for half a minute. */
const PATIENCE = MINUTE;

const deploymentName = (): string => deploymentNameSchema.parse(process.env.PODMEDIC_NAME);

async function oncePermitted(deadline: number, work: () => Promise<void>): Promise<void> {
  const until = Math.min(Date.now() + PATIENCE, deadline - 10 * SECOND);
  for (;;) {
    try {
      await work();
      return;
    } catch (error) {
      if (!isAccessDenied(error) || Date.now() >= until) throw error;
      log.warn('trying again', { reason: messageOf(error) });
    }
    await sleep(2 * SECOND);
  }
}

async function seedPolicies(properties: unknown): Promise<void> {
  const text = gunzipSync(Buffer.from(policySeedSchema.parse(properties).Gzipped, 'base64')).toString();
  const result = await new PolicyParameters(new SSMClient(clientConfig()), deploymentName()).seed(text);
  log.info(result === 'stored' ? 'stored the policies' : 'kept the policies in SSM, as someone has changed them there');
}

const handle: ResourceHandler = async (request, answer, deadline) => {
  const { RequestType, ResourceProperties, OldResourceProperties } = request;
  if (request.ResourceType === POLICY_SEED) {
    // The policies belong to the operator, so a Delete leaves them.
    if (RequestType === 'Delete') return;
    answer.physicalId = 'policies';
    return oncePermitted(deadline, () => seedPolicies(ResourceProperties));
  }

  const properties = clusterCheckSchema.parse(ResourceProperties);
  const last = new LastCheck(deploymentName(), properties.Cluster);
  // An OIDC provider stays too, for whoever has come to use it.
  if (RequestType === 'Delete') return last.forget();
  if (RequestType === 'Update') answer.attributes = await last.read();
  await oncePermitted(deadline, () =>
    checkCluster(properties, clusterCheckSchema.safeParse(OldResourceProperties).data, answer),
  );
  await last.keep(answer.attributes);
};

export const handler = (event: unknown, context: Context): Promise<void> =>
  answerCloudFormation(event, context.getRemainingTimeInMillis(), log, handle);
