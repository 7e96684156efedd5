// testbed: --api-only
// `init`, `manifests` and `doctor`, in the order in which someone would use them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateOpenIDConnectProviderCommand, IAMClient } from '@aws-sdk/client-iam';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { CreateQueueCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { DynamoTable } from '../../../shared/adapters/aws/dynamo-table.ts';
import { configuredClusters, parseConfig } from '../../../shared/deploy/config.ts';
import type { GroupDetails, MainDetails } from '../../../shared/deploy/description.ts';
import { heartbeatId, heartbeats, sweepId, sweeps } from '../../../shared/model/cluster-records.ts';
import { parameterNames } from '../../../shared/model/deployment.ts';
import { PAUSES_ID } from '../../../shared/model/pause.ts';
import { pauses } from '../../../shared/model/records.ts';
import { HOUR, iso } from '../../../shared/model/time.ts';
import { type Account, startAccount } from '../../support/aws/account.ts';
import { FakeSlack } from '../../support/fake-slack.ts';
import { ACCOUNT, awsEnvironment, REGION } from '../../support/moto.ts';
import { flat, synthConfig } from '../../support/stack.ts';
import { clusterFront, CONFIG_MAP, issuerOf, kubectl, podmedic, scratch, startEks } from './support.ts';
import { confinementTests } from './confinement.ts';
import { makeVpc } from './vpc.ts';

let account: Account;
let eks: Awaited<ReturnType<typeof startEks>>;
let slack: FakeSlack;
let vpc: Awaited<ReturnType<typeof makeVpc>>;

beforeAll(async () => {
  [account, eks, slack] = await Promise.all([startAccount(), startEks(), FakeSlack.start()]);
  const provider = { Url: `https://${issuerOf('dev')}`, ClientIDList: ['sts.amazonaws.com'] };
  await new IAMClient({ ...account.config, requestHandler: undefined }).send(
    new CreateOpenIDConnectProviderCommand(provider),
  );
  vpc = await makeVpc(account.gateway.url);
  eks.clusters.set('dev', {}).set('2024', CONFIG_MAP).set('leaving', { status: 'DELETING' });
  eks.clusters.set('prod', vpc.cluster(vpc.open, vpc.natted, vpc.served)).set('cut-off', vpc.cluster(vpc.open));
});
afterAll(async () => {
  account.stop();
  await slack.stop();
});

const inAccount = (cwd: string, line: string, env: object = {}) =>
  podmedic(line.split(' '), {
    cwd,
    env: {
      ...awsEnvironment(account.gateway.url),
      AWS_ENDPOINT_URL_EKS: eks.url,
      AWS_ENDPOINT_URL_LAMBDA: eks.url,
      ...env,
    },
  });

async function doctor(cwd: string, flags = '') {
  const { status, stdout, stderr } = await inAccount(cwd, `doctor -o json ${flags}`.trim());
  expect(stderr).toBe('');
  const { checks } = JSON.parse(stdout);
  const notOk = checks.filter((check) => check.status !== 'ok');
  for (const check of notOk) expect(check.status === 'skipped' || check.fix, JSON.stringify(check)).toBeTruthy();
  const key = ({ cluster, id }) => (cluster === null ? id : `${cluster} ${id}`);
  return {
    status,
    passed: checks.filter((check) => check.status === 'ok').map(key),
    rest: Object.fromEntries(notOk.map((check) => [key(check), `${check.status}: ${check.detail}; ${check.fix}`])),
  };
}

describe('init', () => {
  it('writes a config that fits each cluster, and in which doctor finds only what init could not mend', async () => {
    const folder = scratch();
    const { status, stdout, stderr } = await inAccount(folder, 'init');
    expect([status, stdout]).toEqual([0, 'podmedic.config.yaml\npolicies.yaml\ncdk.json\n']);
    expect(stderr).toMatch(/Left out leaving.*2024: .*CONFIG_MAP/s);
    expect(stderr).toMatch(/Left out cut-off.*is public.*security review.*IRSA.*admin.*install: gitops/s);

    const config = parseConfig(readFileSync(join(folder, 'podmedic.config.yaml'), 'utf8'), 'config');
    expect(config).toMatchObject({ account: ACCOUNT, region: REGION, policies: 'policies.yaml' });
    expect(configuredClusters(config)).toMatchObject([
      { name: '2024', maxMode: 'dry-run', createOidcProvider: true, network: undefined },
      { name: 'dev', maxMode: 'dry-run', createOidcProvider: false, network: undefined },
      {
        name: 'prod',
        maxMode: 'dry-run',
        network: { vpc: vpc.id, subnets: [vpc.natted, vpc.served] },
      },
    ]);

    const { status: verdict, passed, rest } = await doctor(folder);
    expect(verdict).toBe(1);
    expect(passed).toEqual(
      expect.arrayContaining(['policy-file', 'prod endpoint', 'prod subnets', 'concurrency', 'dev oidc-provider']),
    );
    expect(Object.keys(rest).filter((key) => !rest[key].startsWith('skipped'))).toEqual([
      'bootstrap',
      '2024 authentication-mode',
    ]);
    expect((await doctor(folder, 'dev')).status).toBe(0);
  });

  it('offers an install with no admin right', async () => {
    const folder = scratch();
    expect((await inAccount(folder, 'init dev --install gitops')).stderr).not.toContain('admin');
    expect(parseConfig(readFileSync(join(folder, 'podmedic.config.yaml'), 'utf8'), 'config').install).toBe('gitops');
  });

  it('has doctor fail a public subnet, warn of a small quota, and ask Auto Mode for no agent', async () => {
    const clusters = `[{name: auto, identity: pod-identity, network: {vpc: ${vpc.id}, subnets: [${vpc.natted}, ${vpc.open}]}}]`;
    eks.clusters.set('auto', { ...vpc.cluster(), computeConfig: { enabled: true } });
    eks.state.freeFunctions = 10;
    const { passed, rest } = await doctor(scratch({ 'podmedic.config.yaml': `clusters: ${clusters}` }));
    const capped = await doctor(scratch({ 'podmedic.config.yaml': 'clusters: [dev]\nmaxConcurrency: 4' }));
    eks.state.freeFunctions = 1000;
    expect(rest).toMatchObject({
      'auto subnets': expect.stringMatching(/^fail: .* is public/),
      concurrency: expect.stringMatching(/^warn: .*10 are free.*maxConcurrency/),
    });
    expect([passed, capped.passed]).toEqual([
      expect.arrayContaining(['auto pod-identity']),
      expect.arrayContaining(['concurrency']),
    ]);
  });

  it("overwrites nothing unless forced, and even then not someone's cdk.json", async () => {
    const folder = scratch({ 'policies.yaml': 'mine', 'cdk.json': 'mine' });
    expect(await inAccount(folder, 'init dev')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect([readdirSync(folder).length, readFileSync(join(folder, 'policies.yaml'), 'utf8')]).toEqual([2, 'mine']);
    expect((await inAccount(folder, 'init dev --force')).stdout).toBe('podmedic.config.yaml\npolicies.yaml\n');
    expect(readFileSync(join(folder, 'cdk.json'), 'utf8')).toBe('mine');
  });

  it.each([
    ['init prd', {}, /no cluster "prd" in eu-west-1; did you mean "prod"/],
    ['init', { AWS_REGION: undefined }, /no AWS region is set/],
    ['init', { AWS_ACCESS_KEY_ID: undefined }, /no valid AWS credentials/],
    ['doctor', {}, /no deployment named "podmedic".*podmedic init/],
  ])('exits 2 and writes nothing for %s %j', async (line, env, message) => {
    const folder = scratch();
    expect(await inAccount(folder, line, env)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe.concurrent('a stolen remediate role', confinementTests);

describe('manifests', () => {
  const config = `account: '${ACCOUNT}'\nregion: ${REGION}\nclusters: [dev, {name: argo, install: gitops}]`;
  const offline = (text: string, line: string) =>
    podmedic(line.split(' '), { cwd: scratch({ 'podmedic.config.yaml': text }) });

  it('names the role and the groups that the stack makes, from the config alone', async () => {
    const objects = parseAllDocuments((await offline(config, 'manifests')).stdout).map((document) => document.toJS());
    const [stack] = synthConfig(config);
    const { RoleName } = flat(stack.one('AWS::IAM::Role', 'argoExporter').Properties);
    const subjects = objects.flatMap((object) => object.subjects ?? []).filter(({ kind }) => kind === 'Group');
    expect(objects[1].metadata.annotations['eks.amazonaws.com/role-arn']).toBe(
      `arn:aws:iam::${ACCOUNT}:role/${RoleName}`,
    );
    expect(subjects.map(({ name }) => [name])).toEqual(
      stack.all('AWS::EKS::AccessEntry', 'argo').map((it) => it.Properties.KubernetesGroups),
    );
  });

  it.each([
    ['clusters: [a, b]', 'manifests', /name a or b/],
    ['clusters: [prod]', 'manifests prd', /did you mean "prod"/],
    ['clusters: [a]', 'manifests --region eu-west-1', /set "account" in podmedic.config.yaml, or pass --account/],
    [config, 'manifests --region us-east-1', /but podmedic.config.yaml says eu-west-1/],
    [config, 'manifests --run', /--run needs --image/],
  ])('exits 2 with the fix for %j and %s', async (text, line, message) => {
    expect(await offline(text, line)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

describe('doctor, after a deploy', () => {
  const name = 'examined';
  const configText = (more = '') => `{name: ${name}, account: '${ACCOUNT}', region: ${REGION}, namespace: ${name},
    install: gitops, exporter: {nodeSelector: {no: such-node}}, clusters: [dev], ${more}}`;
  const roles = { remediate: `arn:aws:iam::${ACCOUNT}:role/remediate`, sweep: `arn:aws:iam::${ACCOUNT}:role/sweep` };
  const names = parameterNames(name);
  let folder: string;
  let table: DynamoTable;
  let deadLetterQueueUrl: string;

  const store = (collection: any, id: string, data: object) =>
    collection.get(table, id).then((old) => table.transact([collection.put(id, { version: 1, ...data }, old)]));

  beforeAll(async () => {
    const { config } = account;
    folder = scratch({ 'podmedic.config.yaml': configText() });
    const tableName = await account.createTable();
    table = new DynamoTable(new DynamoDBClient(config), tableName);
    deadLetterQueueUrl = (await new SQSClient(config).send(new CreateQueueCommand({ QueueName: name }))).QueueUrl;
    const { TopicArn: topicArn } = await new SNSClient(config).send(new CreateTopicCommand({ Name: name }));
    await new SecretsManagerClient(config).send(
      new CreateSecretCommand({ Name: 'slack', SecretString: slack.webhook() }),
    );

    const destinations = [{ name: 'ops', type: 'slack', secret: 'slack' } as const];
    const main: MainDetails = {
      version: 1,
      tableName,
      bucketName: name,
      eventBusName: name,
      topicArn,
      deadLetterQueueUrl,
      destinations,
    };
    const group: GroupDetails = {
      version: 1,
      clusters: configuredClusters(parseConfig(configText(), 'c')),
      roles,
      sweepSeconds: 300,
    };
    await account.putParameter(names.main, JSON.stringify(main));
    await account.putParameter(names.group('1'), JSON.stringify(group));
    eks.clusters.set('dev', { endpoint: await clusterFront() });
  });

  it('names each link that is missing', async () => {
    const { status, rest } = await doctor(folder);
    expect(status).toBe(1);
    expect(rest).toEqual({
      policies: expect.stringMatching(/^warn: none are stored/),
      sns: expect.stringMatching(/^warn: alarms: nobody is subscribed/),
      'dev access-entry': expect.stringMatching(
        /^fail: .*create-access-entry .*--kubernetes-groups podmedic:examined:remediate/,
      ),
      'dev rbac': expect.stringMatching(/^fail: remediate may not get pods.*sweep may not.*podmedic manifests dev/),
      'dev exporter': expect.stringMatching(/^fail: there is no Deployment examined\/examined-exporter/),
      'dev heartbeat': expect.stringMatching(/^fail: none has ever arrived/),
      'dev sweep': expect.stringMatching(/^fail: none has ever finished/),
    });
  });

  it('passes each once it is there, also with no config at hand, and posts nothing', async () => {
    // Client-side, as Argo CD applies it.
    await kubectl('apply -f -', (await podmedic(['manifests'], { cwd: folder })).stdout);
    for (const [caller, role] of Object.entries(roles))
      eks.accessEntries.set(`dev/${role}`, [`podmedic:${name}:${caller}`]);
    await store(heartbeats, heartbeatId('dev'), { at: iso(Date.now()) });
    await store(sweeps, sweepId('dev'), { startedAt: iso(Date.now()), finishedAt: iso(Date.now()) });
    await account.putParameter(names.policies, '{version: 1, policies: [{name: a, then: {action: delete-pod}}]}');

    const { passed, rest } = await doctor(scratch(), `--name ${name}`);
    expect(passed).toEqual(
      expect.arrayContaining(['slack', 'policies', 'dev access-entry', 'dev rbac', 'dev heartbeat', 'dev sweep']),
    );
    expect(Object.keys(rest)).toEqual(['sns', 'dev exporter']);
    expect(rest['dev exporter']).toMatch(/^fail: it is not Ready/);
    expect(slack.posts).toEqual([]);
  });

  it('starts a drill only on a yes, names the link that fails, and cleans up', async () => {
    const drills = async () => JSON.parse(await kubectl('get namespaces -l podmedic/drill -o json')).items;
    expect(await inAccount(folder, 'doctor --drill')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--yes'),
    });
    expect(await drills()).toEqual([]);
    // This cluster has no node.
    const { status, stdout } = await inAccount(folder, 'doctor --drill --yes --patience 1s');
    expect([status, stdout]).toEqual([1, expect.stringMatching(/drill-crash\n +fail +pod[^]*drill-job\n +fail +pod/)]);
    expect(await drills()).toMatchObject([{ status: { phase: 'Terminating' } }]);
  });

  it('notices what has drifted, gone stale or been left paused, and skips what the caller may not see', async () => {
    await kubectl(
      `create clusterrolebinding ${name}-extra --clusterrole cluster-admin --group podmedic:${name}:remediate`,
    );
    await store(heartbeats, heartbeatId('dev'), { at: iso(Date.now() - 2 * HOUR) });
    await store(sweeps, sweepId('dev'), { startedAt: iso(Date.now()), error: 'timed out\u001b[2J' });
    await store(pauses, PAUSES_ID, { pauses: [{ namespace: 'shop', at: iso(Date.now()) }] });
    await account.putParameter(names.policies, 'version: 1\npolicys: []');
    await new SQSClient(account.config).send(
      new SendMessageCommand({ QueueUrl: deadLetterQueueUrl, MessageBody: '?' }),
    );
    writeFileSync(join(folder, 'podmedic.config.yaml'), configText('maxMode: dry-run'));
    slack.fault = () => ({ status: 404, body: 'no_service' });
    eks.state.denied = /access-entries/;

    expect((await doctor(folder)).rest).toMatchObject({
      policies: expect.stringMatching(/^fail: the last good copy applies.*policys/),
      pause: expect.stringMatching(/^warn: paused: shop of all clusters/),
      'dead-letters': expect.stringMatching(/^warn: podmedic gave up on 1 message;/),
      slack: expect.stringMatching(/^fail: ops: .*no_service/),
      'dev access-entry': expect.stringMatching(/^skipped/),
      'dev rbac': expect.stringMatching(/^warn: remediate may patch deployments, .* and 11 more/),
      'dev heartbeat': expect.stringMatching(/^fail: the last arrived 2h ago/),
      'dev sweep': expect.stringMatching(/^fail: the last one failed: timed out/),
      'dev deployed': expect.stringMatching(/^warn: .*changed.*maxMode/),
    });
    const { stdout } = await inAccount(folder, 'doctor');
    expect(stdout).toMatch(/^ {2}fail +heartbeat +the last arrived 2h ago\n +Fix: read "kubectl/m);
    for (const unwanted of ['\u001b', slack.webhook()]) expect(stdout).not.toContain(unwanted);
  });
});
