import { DescribeClusterCommand, type EKSClient } from '@aws-sdk/client-eks';
import { UnavailableError, UserError } from '../../model/errors.ts';
import { MINUTE } from '../../model/time.ts';
import { cachedCredentials, type Connection } from '../kubernetes/connect/connection.ts';
import { eksToken } from './eks-token.ts';
import { callAwsUnless, explainAwsError } from './errors.ts';

/** The control plane asks STS about each new token, so one is kept for most of its 15 minutes. */
const TOKEN_REUSE = 10 * MINUTE;

interface Endpoint {
  readonly server: string;
  readonly ca: string;
  readonly arn: string | undefined;
}

async function describe(name: string, client: EKSClient): Promise<Endpoint> {
  const found = await callAwsUnless('ResourceNotFoundException', `describe the cluster ${name}`, () =>
    client.send(new DescribeClusterCommand({ name })),
  );
  if (!found?.cluster) {
    const region = await client.config.region();
    throw new UserError(
      `there is no EKS cluster named ${name} in ${region}; correct or remove it in the deploy config`,
    );
  }
  const { arn, endpoint, certificateAuthority, status = 'not active' } = found.cluster;
  if (!endpoint || !certificateAuthority?.data) {
    throw new UnavailableError(`the cluster ${name} is ${status}, and has no endpoint yet`);
  }
  return { arn, server: endpoint, ca: Buffer.from(certificateAuthority.data, 'base64').toString() };
}

/** Reaches a cluster as the client's IAM identity. */
export async function eksConnection(name: string, client: EKSClient): Promise<Connection> {
  const first = await describe(name, client);
  let endpoint: Endpoint | undefined = first;
  const cache = cachedCredentials(async () => {
    endpoint ??= await describe(name, client);
    const { arn, ...known } = endpoint;
    const { config } = client;
    const [credentials, region] = await Promise.all([config.credentials(), config.region()]);
    const now = Date.now();
    const token = await eksToken(name, { credentials, region, sha256: config.sha256 }, now + config.systemClockOffset);
    const expiresAt = Math.min(now + TOKEN_REUSE, (credentials.expiration?.getTime() ?? Infinity) - MINUTE);
    return { credentials: { ...known, token }, expiresAt };
  });
  return {
    name,
    context: first.arn,
    server: first.server,
    async credentials() {
      try {
        return await cache.credentials();
      } catch (error) {
        throw explainAwsError(`sign in to the cluster ${name}`, error);
      }
    },
    // EKS rotates a cluster's CA, and a cluster made again under its old name has another endpoint.
    refresh() {
      endpoint = undefined;
      cache.refresh();
    },
  };
}
