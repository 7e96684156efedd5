// The built functions against the real API server, with moto for AWS.
import { join } from 'node:path';
import { CreateQueueCommand } from '@aws-sdk/client-sqs';
import { REMEDIATE_FUNCTION, SWEEP_FUNCTION } from '../../../shared/deploy/function-sizes.ts';
import { groupEnvironment } from '../../../shared/deploy/group-environment.ts';
import { parameterNames } from '../../../shared/model/deployment.ts';
import { EXPORTER_DETAIL_TYPES, exporterSource } from '../../../shared/model/exporter-event.ts';
import { REQUESTS_PER_SECOND } from '../../../shared/model/request-limit.ts';
import { type Account, startAccount } from '../../support/aws/account.ts';
import { CLUSTER, FakeEks } from '../../support/aws/eks.ts';
import { LambdaFunction } from '../../support/aws/lambda.ts';
import { sqsRecord } from '../../support/aws/mapping.ts';
import { healthyStatus, realisticPod } from '../../support/kubernetes/pods.ts';
import { atMost, type Bench, type Figure, ROOT, type Row } from '../context.ts';
import { range } from '../population.ts';
import { quantile } from '../processes.ts';

const NAME = 'bench';
const SIZES = { remediate: REMEDIATE_FUNCTION, sweep: SWEEP_FUNCTION };

const policiesWith = (action: string) =>
  JSON.stringify({ version: 1, policies: [{ name: 'p', when: { symptom: 'crash-loop' }, then: { action } }] });

async function withFunction<T>(
  kind: keyof typeof SIZES,
  action: string,
  use: (lambda: LambdaFunction, account: Account) => Promise<T>,
) {
  const account = await startAccount();
  const { gateway, aws } = account;
  const eks = await new FakeEks(gateway).start();
  const role = gateway.identities.add({
    label: kind,
    arn: kind,
    statements: [{ Effect: 'Allow', Action: '*' }],
    trust: [],
  });
  eks.accessEntries.push({ ClusterName: CLUSTER, PrincipalArn: role.arn, KubernetesGroups: ['system:masters'] });
  await account.putParameter(parameterNames(NAME).policies, policiesWith(action));
  const environment = groupEnvironment({
    name: NAME,
    tableName: await account.createTable(),
    bucketName: 'unused',
    eventBusName: 'unused',
    queueUrl: (await aws.sqs.send(new CreateQueueCommand({ QueueName: NAME }))).QueueUrl,
    clusters: [{ name: CLUSTER, namespace: 'podmedic', maxMode: 'dry-run', actions: [] }],
    sweepSeconds: 300,
    retentionDays: 1,
    maxRequestsPerSecond: REQUESTS_PER_SECOND.usual,
  });
  const folder = join(ROOT, 'dist/functions', kind);
  const lambda = new LambdaFunction({
    ...SIZES[kind],
    kind,
    arn: kind,
    folder,
    handler: 'index.handler',
    environment,
    role,
    endpoint: gateway.url,
  });
  try {
    return await use(lambda, account);
  } finally {
    for (const part of [lambda, eks, account]) part.stop();
  }
}

/** Ten healthy replicas of a Deployment, and an event about each. */
async function healthyReplicas({ population }: Bench) {
  const namespace = 'replicas';
  const labels = { app: 'web' };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } },
  };
  const ownerFrom = ({ apiVersion, kind, metadata: { name, uid } }) => ({
    apiVersion,
    kind,
    name,
    uid,
    controller: true,
  });
  const apps = `/apis/apps/v1/namespaces/${namespace}`;
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  await population.create('/api/v1/namespaces', { metadata: { name: namespace } });
  const deployment = ownerFrom(await population.create(`${apps}/deployments`, { metadata: { name: 'web' }, spec }));
  const metadata = { name: 'web-1', labels, ownerReferences: [deployment] };
  const owner = ownerFrom(await population.create(`${apps}/replicasets`, { metadata, spec }));
  const events = [];
  for (const name of range(0, 10).map((index) => `web-1-${index}`)) {
    await population.create(
      pods,
      realisticPod(name, healthyStatus(), { namespace, uid: undefined, labels, ownerReferences: [owner] }),
    );
    await population.setStatus(`${pods}/${name}`, healthyStatus());
    const detail = { version: 1, change: 'recovered', kind: 'Pod', namespace, name, owner };
    events.push({ source: exporterSource(CLUSTER), 'detail-type': EXPORTER_DETAIL_TYPES.trouble, detail });
  }
  return { events, remove: () => population.call({ method: 'DELETE', path: pods, body: { gracePeriodSeconds: 0 } }) };
}

export const remediate: Row = (bench) =>
  withFunction('remediate', 'delete-pod', async (lambda, { gateway }) => {
    for (let starts = 0; starts < 3; starts++) {
      lambda.recycle();
      await lambda.invoke({ Records: [] });
    }
    const { events, remove } = await healthyReplicas(bench);
    const requestsFor = async (batch: object[]) => {
      const awsBefore = gateway.calls.length;
      const { batchItemFailures } = await lambda.invoke({
        Records: batch.map((event) => sqsRecord(JSON.stringify(event))),
      });
      if (batchItemFailures.length > 0) throw new Error(lambda.log.join('\n'));
      const aws = gateway.calls.length - awsBefore;
      return `${lambda.lastUsage.requests - aws} to the cluster, ${aws} to AWS`;
    };
    const figures = [
      atMost('Remediate function: bundle load', quantile(lambda.loadTimesMs, 0.5), 400, ' ms', 0),
      {
        measure: 'Its requests for an event that needs no action, cold',
        result: await requestsFor(events.slice(0, 1)),
      },
      { measure: 'The same, warm', result: await requestsFor(events.slice(0, 1)) },
      { measure: "The same for a batch about a workload's ten replicas", result: await requestsFor(events) },
    ];
    await remove();
    return figures;
  });

const sweepUnder = (action: string, measure: string) =>
  withFunction('sweep', action, async (lambda): Promise<Figure[]> => {
    const completed = () => lambda.log.filter((line) => line.includes('"SweepsCompleted":1')).length;
    const runs = [];
    for (const run of range(0, 3)) {
      lambda.recycle();
      let calls = 0;
      while (completed() === run) {
        if (++calls > 10) throw new Error(`the sweep does not finish:\n${lambda.log.join('\n')}`);
        await lambda.invoke({ sweep: 'now' });
      }
      runs.push({ calls, ...lambda.lastUsage });
    }
    const median = (key: string) =>
      quantile(
        runs.map((run) => run[key]),
        0.5,
      );
    return [
      atMost(`${measure}: peak memory`, median('peakMb'), SWEEP_FUNCTION.memoryMb, ' MB', 0),
      { measure: `${measure}: CPU, and calls`, result: `${median('cpuSeconds').toFixed(1)} s, ${median('calls')}` },
    ];
  });

export const sweep: Row = async ({ population }) => {
  await population.growTo(100_000);
  return [
    ...(await sweepUnder('delete-pod', 'Sweep of 100,000 pods')),
    ...(await sweepUnder('rollback', 'The same with a rollback policy, which has every pod parsed')),
  ];
};
