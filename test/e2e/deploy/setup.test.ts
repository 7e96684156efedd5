// testbed: --api-only
import { gzipSync } from 'node:zlib';
import { CreateOpenIDConnectProviderCommand, IAMClient, ListOpenIDConnectProvidersCommand } from '@aws-sdk/client-iam';
import { SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { PolicyParameters } from '../../../shared/adapters/aws/policy-parameters.ts';
import { CLUSTER_CHECK, POLICY_SEED } from '../../../shared/deploy/custom-resources.ts';
import { ACCOUNT, localClient, startMoto } from '../../support/moto.ts';
import { CONFIG_MAP, type Invocation, invoke, issuerOf, PRIVATE, startEks } from './support.ts';
import { makeVpc } from './vpc.ts';

let moto: Awaited<ReturnType<typeof startMoto>>;
let eks: Awaited<ReturnType<typeof startEks>>;
let iam: IAMClient;

beforeAll(async () => {
  [moto, eks] = await Promise.all([startMoto(), startEks()]);
  iam = new IAMClient(localClient(moto.url));
  await iam.send(
    new CreateOpenIDConnectProviderCommand({ Url: `https://${issuerOf('prod')}`, ClientIDList: ['sts.amazonaws.com'] }),
  );
});
afterAll(() => moto.stop());

const send = (event: Invocation) =>
  invoke('setup', { AWS_ENDPOINT_URL: moto.url, AWS_ENDPOINT_URL_EKS: eks.url, PODMEDIC_NAME: 'podmedic' }, event);

function check(Cluster: string, cluster: object | undefined, properties: object = {}, event: Partial<Invocation> = {}) {
  if (cluster) eks.clusters.set(Cluster, cluster);
  const ResourceProperties = {
    Cluster,
    Identity: 'irsa',
    CreateOidcProvider: 'false',
    OwnSecurityGroup: 'false',
    ...properties,
  };
  return send({ RequestType: 'Create', ResourceType: CLUSTER_CHECK, ResourceProperties, ...event });
}

const providers = async () =>
  (await iam.send(new ListOpenIDConnectProvidersCommand())).OpenIDConnectProviderList.map(({ Arn }) =>
    Arn.split('/').at(-1),
  );

describe("the deploy's check of a cluster", () => {
  const attributes = {
    Issuer: issuerOf('prod'),
    ProviderArn: `arn:aws:iam::${ACCOUNT}:oidc-provider/${issuerOf('prod')}`,
    SecurityGroupId: 'sg-00000001',
  };
  const inVpc = { VpcId: 'vpc-00000001', OwnSecurityGroup: 'true' };

  it('returns what the trust policy and the ingress rule need', async () => {
    expect(await check('prod', PRIVATE, inVpc)).toMatchObject({ Status: 'SUCCESS', Data: attributes });
  });

  it.each([
    ['typo', undefined, {}, /no EKS cluster named typo in eu-west-1.*list-clusters/],
    ['prod', CONFIG_MAP, {}, /CONFIG_MAP, which rules out access entries.*authenticationMode=API_AND_CONFIG_MAP/],
    ['prod', PRIVATE, {}, /endpoint is private.*network: \{vpc: vpc-00000001/],
    [
      'prod',
      { resourcesVpcConfig: { endpointPublicAccess: true, publicAccessCidrs: ['192.0.2.0/24'] } },
      {},
      /admits only 192.0.2.0\/24/,
    ],
    ['prod', PRIVATE, { ...inVpc, VpcId: 'vpc-00000002' }, /network.securityGroups/],
    ['fresh', { ...CONFIG_MAP, status: 'CREATING' }, {}, /CREATING.*Also.*CONFIG_MAP.*Also.*createOidcProvider/],
  ])('refuses cluster %# with the fix', async (name, cluster, properties, reason) => {
    expect(await check(name, cluster, properties)).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringMatching(reason),
    });
  });

  it('lets a rollback through, with the attributes that the old template reads', async () => {
    const rollback = {
      RequestType: 'Update',
      PhysicalResourceId: 'prod',
      StackStatus: 'UPDATE_ROLLBACK_IN_PROGRESS',
    } as const;
    expect(await check('prod', PRIVATE, {}, rollback)).toMatchObject({ Status: 'SUCCESS', Data: attributes });
  });

  it('has those attributes in a rollback even when the cluster is gone', async () => {
    const { PhysicalResourceId } = await check('prod', PRIVATE, inVpc);
    eks.clusters.delete('prod');
    const rollback = { RequestType: 'Update', PhysicalResourceId, StackStatus: 'UPDATE_ROLLBACK_IN_PROGRESS' } as const;
    expect(await check('prod', undefined, inVpc, rollback)).toMatchObject({ Status: 'SUCCESS', Data: attributes });
  });

  it('waits for a right that has just been granted', async () => {
    let denials = 2;
    eks.state.denied = { test: () => denials-- > 0 } as any;
    expect((await check('prod', {})).Status).toBe('SUCCESS');
    expect(denials).toBeLessThan(0);
  });

  it('refuses a subnet with no way to AWS, unless the deployment has it already', async () => {
    const vpc = await makeVpc(moto.url);
    const placed = (...SubnetIds: string[]) => ({ ...inVpc, VpcId: vpc.id, SubnetIds });
    async function verdict(properties: object, before?: object) {
      const OldResourceProperties = before && {
        Cluster: 'prod',
        Identity: 'irsa',
        CreateOidcProvider: 'false',
        ...before,
      };
      const { Status, Reason } = await check('prod', vpc.cluster(), properties, {
        RequestType: before ? 'Update' : 'Create',
        OldResourceProperties,
      });
      return Reason ?? Status;
    }
    expect(await verdict(placed(vpc.natted, vpc.served))).toBe('SUCCESS');
    expect(await verdict(placed(vpc.natted, vpc.open))).toMatch(`${vpc.open} is public`);
    expect(await verdict(placed(vpc.isolated))).toMatch(/no NAT gateway, and has no endpoint for s3 or dynamodb\. Fix/);
    expect(await verdict(placed('subnet-00000009'))).toMatch('has no subnet-00000009');
    expect(await verdict(placed(vpc.open), { ...placed(), SubnetIds: undefined })).toBe('SUCCESS');
    expect(await verdict(placed(vpc.open), placed(vpc.natted))).toMatch('is public');
  });

  it('registers an issuer only on request and for a cluster that passes, and never removes one', async () => {
    const create = { CreateOidcProvider: 'true' };
    expect((await check('agent', {}, { ...create, Identity: 'pod-identity' })).Status).toBe('SUCCESS');
    expect((await check('old', CONFIG_MAP, create)).Status).toBe('FAILED');
    expect(await providers()).toEqual(['PROD']);
    for (const RequestType of ['Create', 'Update', 'Delete'] as const) {
      expect((await check('fresh', {}, create, { RequestType })).Status).toBe('SUCCESS');
    }
    expect(await providers()).toEqual(['PROD', 'FRESH']);
  });
});

describe("the config's policies", () => {
  it("follow each deploy until an operator's edit, which neither a deploy nor a destroy undoes", async () => {
    const policies = new PolicyParameters(new SSMClient(localClient(moto.url)), 'podmedic');
    async function after(RequestType: Invocation['RequestType'], text: string) {
      const ResourceProperties = { Gzipped: gzipSync(text).toString('base64') };
      expect((await send({ RequestType, ResourceType: POLICY_SEED, ResourceProperties })).Status).toBe('SUCCESS');
      return (await policies.read()).text;
    }
    expect(await after('Create', '# für {{alle}}')).toBe('# für {{alle}}');
    expect(await after('Update', '# second')).toBe('# second');
    await policies.write('# edited', await policies.read());
    expect([
      await after('Update', '# third'),
      await after('Delete', '# third'),
      await after('Create', '# third'),
    ]).toEqual(Array(3).fill('# edited'));
  });
});
