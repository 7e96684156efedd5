// IAM roles for service accounts: the admission webhook that gives a pod its token, and the STS call that takes it.
import { startWebhook } from '../cluster/admission.ts';
import { call as callApi, create } from '../cluster/api.ts';
import { CLUSTER, issuerOf, providerOf } from './eks.ts';
import { errorReply, type Gateway, type SeenCall } from './gateway.ts';
import { admits } from './iam.ts';

const AUDIENCE = 'sts.amazonaws.com';
const TOKEN_FOLDER = '/var/run/secrets/eks.amazonaws.com/serviceaccount';

/** The endpoint is the one thing that EKS would not add. */
async function patchFor(pod: any, namespace: string, endpoint: string) {
  const account = await callApi(
    'GET',
    `/api/v1/namespaces/${namespace}/serviceaccounts/${pod.spec.serviceAccountName}`,
  );
  const roleArn = account.metadata.annotations?.['eks.amazonaws.com/role-arn'];
  if (!roleArn) return [];
  const added = {
    AWS_ROLE_ARN: roleArn,
    AWS_WEB_IDENTITY_TOKEN_FILE: `${TOKEN_FOLDER}/token`,
    AWS_ENDPOINT_URL: endpoint,
  };
  const containers = pod.spec.containers.map(({ env = [], volumeMounts = [], ...rest }) => ({
    ...rest,
    env: [...env, ...Object.entries(added).map(([name, value]) => ({ name, value }))],
    volumeMounts: [...volumeMounts, { name: 'aws-iam-token', mountPath: TOKEN_FOLDER, readOnly: true }],
  }));
  const sources = [{ serviceAccountToken: { audience: AUDIENCE, expirationSeconds: 86400, path: 'token' } }];
  return [
    { op: 'replace', path: '/spec/containers', value: containers },
    { op: 'add', path: '/spec/volumes/-', value: { name: 'aws-iam-token', projected: { sources } } },
  ];
}

async function assumeRole({ identities }: Gateway, call: SeenCall) {
  const spec = { token: call.params.WebIdentityToken, audiences: [AUDIENCE] };
  const { status } = await create({ apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', metadata: {}, spec });
  const issuer = issuerOf(CLUSTER);
  const keys = { [`${issuer}:aud`]: status.audiences ?? [], [`${issuer}:sub`]: [status.user?.username] };
  const role = identities.byArn(call.params.RoleArn);
  const need = { action: 'sts:AssumeRoleWithWebIdentity', resource: call.params.RoleArn, keys };
  if (!status.authenticated || !admits(role?.trust ?? [], 'Federated', providerOf(CLUSTER), need)) {
    return errorReply(call, 403, 'AccessDenied', 'Not authorized to perform sts:AssumeRoleWithWebIdentity');
  }
  const { accessKeyId, secretAccessKey, sessionToken } = role.credentials;
  const body = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<AccessKeyId>${accessKeyId}</AccessKeyId><SecretAccessKey>${secretAccessKey}</SecretAccessKey>
<SessionToken>${sessionToken}</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`;
  return { status: 200, body };
}

/** Returns the function that stops it. */
export function startIrsa(gateway: Gateway) {
  gateway.intercept((call) => (call.operation === 'AssumeRoleWithWebIdentity' ? assumeRole(gateway, call) : undefined));
  return startWebhook({
    kind: 'Mutating',
    name: 'irsa.podmedic.test',
    asksIf: "object.spec.serviceAccountName != 'default'",
    async answer({ object, namespace }) {
      const patch = JSON.stringify(await patchFor(object, namespace, gateway.url));
      return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(patch).toString('base64') };
    },
  });
}
