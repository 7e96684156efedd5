// What ships, deployed on local parts: the synthesized stack in moto, the built functions on Node 24, and the exporter
// as a pod on the test bed. It runs inside `with-cluster --tools aws,node24`.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteMessageBatchCommand, ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { stringify } from 'yaml';
import { DynamoTable } from '../../../shared/adapters/aws/dynamo-table.ts';
import { S3Evidence } from '../../../shared/adapters/aws/s3-evidence.ts';
import { DEFAULT_IMAGE } from '../../../shared/deploy/settings.ts';
import { incidents } from '../../../shared/model/records.ts';
import { HOST, ROOT } from '../cluster/testbed.ts';
import { awsEnvironment, startMoto } from '../moto.ts';
import { arn } from './calls.ts';
import { CLUSTER, FakeEks } from './eks.ts';
import { Gateway } from './gateway.ts';
import { startIrsa } from './irsa.ts';
import { sqsRecord } from './mapping.ts';
import { Stack } from './stack.ts';

const run = promisify(execFile);
/** The schedules run this much faster than in AWS. */
const MINUTE_MS = 15_000;

export interface HarnessOptions {
  /** The deploy config, less `policies`. */
  config: object;
  policies: object;
  /** The endpoints of clusters in the config other than the test bed. */
  endpoints?: Record<string, string>;
  onStep?: (step: string) => void;
}

async function synthesize(folder: string, { config, policies }: HarnessOptions, env: object) {
  await writeFile(join(folder, 'policies.yaml'), stringify(policies, { aliasDuplicateObjects: false }));
  await writeFile(join(folder, 'config.yaml'), stringify({ ...config, policies: 'policies.yaml' }));
  const CDK_CONTEXT_JSON = JSON.stringify({ config: join(folder, 'config.yaml') });
  await run(process.execPath, [join(ROOT, 'dist/app.mjs')], { env: { ...env, CDK_OUTDIR: folder, CDK_CONTEXT_JSON } });
}

/** Returns a function that gives all the bodies that have reached the queue so far. */
export function inboxOf({ aws }: Stack, QueueUrl: string) {
  const bodies: string[] = [];
  return async () => {
    for (;;) {
      const { Messages = [] } = await aws.sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
      if (Messages.length === 0) return bodies;
      bodies.push(...Messages.map(({ Body }) => Body));
      const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
      await aws.sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
    }
  };
}

async function subscribe(stack: Stack) {
  const { QueueUrl } = await stack.aws.sqs.send(new CreateQueueCommand({ QueueName: 'subscriber' }));
  const subscription = { TopicArn: stack.outputs.TopicArn, Protocol: 'sqs', Endpoint: arn('sqs', 'subscriber') };
  await stack.aws.sns.send(new SubscribeCommand(subscription));
  const inbox = inboxOf(stack, QueueUrl);
  return async () => (await inbox()).map((body) => JSON.parse(body));
}

function complaintIn(line: string) {
  if (!line.startsWith('{')) return [line];
  const { service, level, message, error } = JSON.parse(line);
  return level === 'ERROR' || error ? [`${service}: ${message}: ${error ?? ''}`] : [];
}

export async function startHarness(options: HarnessOptions) {
  const { onStep = () => undefined, endpoints = {} } = options;
  const [folder, moto] = await Promise.all([mkdtemp(join(tmpdir(), 'podmedic-aws-')), startMoto()]);
  const gateway = await new Gateway(moto.url).start(HOST);
  const eks = await new FakeEks(gateway).start();
  for (const [name, endpoint] of Object.entries(endpoints)) eks.endpoints.set(name, endpoint);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    KUBECONFIG: process.env.KUBECONFIG,
    ...awsEnvironment(gateway.url),
  };

  onStep('Synthesizing the stack');
  const [stopIrsa] = await Promise.all([
    startIrsa(gateway),
    synthesize(folder, options, env),
    run(join(ROOT, 'test/testbed/import-node-image'), [DEFAULT_IMAGE]),
  ]);
  const stack = new Stack('podmedic', folder, gateway, eks);
  const stop = async ({ showProblems = false } = {}) => {
    const problems = stack.functions.flatMap(({ log, errors }) => [...log.flatMap(complaintIn), ...errors]);
    if (showProblems) console.error(['The functions complained of:', ...new Set(problems)].join('\n  '));
    await stack.stop();
    stopIrsa();
    for (const part of [eks, gateway, moto]) part.stop();
    await rm(folder, { recursive: true });
  };

  onStep('Deploying it, and waiting for the exporter');
  await stack.deploy().catch(async (error) => {
    await stop({ showProblems: true });
    throw error;
  });
  const published = await subscribe(stack);
  const startSchedules = () => stack.startSchedules(MINUTE_MS);
  startSchedules();

  const table = new DynamoTable(stack.aws.dynamo, stack.outputs.TableName);
  for (const output of ['ViewerPolicyArn', 'OperatorPolicyArn', 'PolicyAuthorPolicyArn']) {
    const statements = stack.managedPolicies.get(stack.outputs[output]);
    gateway.identities.add({ label: output.replace('PolicyArn', ''), arn: output, statements, trust: [] });
  }

  // A viewer who is also the cluster's admin.
  const viewer = stack.managedPolicies.get(stack.outputs.ViewerPolicyArn);
  const statements = [
    ...viewer,
    { Effect: 'Allow', Action: ['eks:DescribeCluster', 'sts:GetCallerIdentity'], Resource: '*' },
  ];
  gateway.identities.add({ label: 'Admin', arn: 'AdminPolicyArn', statements, trust: [] });
  eks.accessEntries.push({
    ClusterName: CLUSTER,
    PrincipalArn: 'AdminPolicyArn',
    KubernetesGroups: ['system:masters'],
  });

  /** Runs the built CLI as someone who has only one of the stack's managed policies. */
  function cli(person: 'Viewer' | 'Operator' | 'PolicyAuthor' | 'Admin', args: string[]) {
    const credentials = gateway.identities.byArn(`${person}PolicyArn`).credentials;
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    const keys = {
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_SESSION_TOKEN: sessionToken,
    };
    const options = { cwd: folder, env: { ...env, ...keys } };
    return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      execFile(process.execPath, [join(ROOT, 'dist/podmedic.mjs'), ...args], options, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      );
    });
  }

  /** Calls the remediate function past the queue. Returns the messages that it wants to have again. */
  async function deliver(messages: unknown[], settings?: { killAfterWrites: number }) {
    const Records = messages.map((body) => sqsRecord(typeof body === 'string' ? body : JSON.stringify(body)));
    const { batchItemFailures } = await stack.functionOf('remediate').invoke({ Records }, settings);
    return batchItemFailures.map(
      ({ itemIdentifier }) => Records.find(({ messageId }) => messageId === itemIdentifier).body,
    );
  }

  return {
    folder,
    gateway,
    eks,
    stack,
    table,
    evidence: new S3Evidence(stack.aws.s3, stack.outputs.BucketName),
    incidents: async () => (await incidents.list(table)).map(({ data }) => data),
    /** What a subscriber of the topic has got, in SNS's envelopes. */
    published,
    cli,
    deliver,
    startSchedules,
    stop,
  };
}

export type Harness = Awaited<ReturnType<typeof startHarness>>;
