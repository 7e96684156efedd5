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
import { attributesIn } from './check-id.ts';

const log = createLogger('setup');

/** A right that the same update has granted can be denied for half a minute. */
const PATIENCE = MINUTE;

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
  const name = deploymentNameSchema.parse(process.env.PODMEDIC_NAME);
  const result = await new PolicyParameters(new SSMClient(clientConfig()), name).seed(text);
  log.info(result === 'stored' ? 'stored the policies' : 'kept the policies in SSM, as someone has changed them there');
}

const handle: ResourceHandler = async (request, answer, deadline) => {
  const { RequestType, ResourceProperties, OldResourceProperties } = request;
  // The policies belong to the operator, and an OIDC provider to whoever has come to use it.
  if (RequestType === 'Delete') return;
  if (request.ResourceType === POLICY_SEED) {
    answer.physicalId = 'policies';
    await oncePermitted(deadline, () => seedPolicies(ResourceProperties));
  } else {
    answer.attributes = attributesIn(answer.physicalId);
    const before = clusterCheckSchema.safeParse(OldResourceProperties).data;
    await oncePermitted(deadline, () => checkCluster(clusterCheckSchema.parse(ResourceProperties), before, answer));
  }
};

export const handler = (event: unknown, context: Context): Promise<void> =>
  answerCloudFormation(event, context.getRemainingTimeInMillis(), log, handle);
