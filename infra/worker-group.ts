import { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Match, Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct, DependencyGroup, type IDependable } from 'constructs';
import type { GroupDetails } from '../shared/deploy/description.ts';
import { REMEDIATE_FUNCTION, SWEEP_FUNCTION, WORK_QUEUE } from '../shared/deploy/function-sizes.ts';
import { groupEnvironment } from '../shared/deploy/group-environment.ts';
import { ACCESS } from '../shared/deploy/iam-access.ts';
import { type ClusterSettings, parameterNames } from '../shared/model/deployment.ts';
import { EXPORTER_DETAIL_TYPES, exporterSource } from '../shared/model/exporter-event.ts';
import type { Bus } from './bus.ts';
import { mayEncrypt } from './encryption.ts';
import { statementsFor } from './iam.ts';
import { BundledFunction, type Logs } from './lambda.ts';
import type { Network } from './network.ts';
import type { PlannedCluster, StackPlan } from './plan.ts';

export interface Shared {
  readonly plan: StackPlan;
  readonly table: ITable;
  readonly bucket: IBucket;
  readonly bus: Bus;
  readonly logs: Logs;
  readonly key: IKey | undefined;
}

export interface WorkerGroupProps extends Shared {
  /** Unique in the deployment. */
  readonly groupId: string;
  readonly clusters: readonly PlannedCluster[];
  readonly network: Network | undefined;
}

/** Timers go under their cluster's name, which never has a dot. */
const EXPORTERS_GROUP = 'podmedic.exporters';

const settingsOf = ({ name, namespace, maxMode, actions }: PlannedCluster): ClusterSettings => ({
  name,
  namespace,
  maxMode,
  actions,
});

/** The queue and the functions that serve a few clusters on one network. */
export class WorkerGroup extends Construct {
  readonly clusterNames: readonly string[];
  readonly queue: Queue;
  readonly remediate: BundledFunction;
  readonly sweep: BundledFunction;
  /** Once it exists, no event from the group's exporters is lost. */
  readonly intake: IDependable;

  constructor(scope: Construct, id: string, props: WorkerGroupProps) {
    super(scope, id);
    const { plan, table, bucket, bus, logs, key, clusters, network } = props;
    const { name, sweepSeconds, retentionDays } = plan;
    this.clusterNames = clusters.map((cluster) => cluster.name);
    this.queue = bus.queue(this, WORK_QUEUE);
    // Any type but heartbeats, so that the functions decide about a type that only a newer exporter knows.
    const detailType = Match.anythingBut(EXPORTER_DETAIL_TYPES.heartbeat);
    const rule = bus.route(
      this,
      'Events',
      { source: this.clusterNames.map(exporterSource), detailType },
      this.queue,
      EXPORTERS_GROUP,
    );
    this.intake = new DependencyGroup(rule, this.queue);

    const environment = groupEnvironment({
      name,
      tableName: table.tableName,
      bucketName: bucket.bucketName,
      eventBusName: name,
      queueUrl: this.queue.queueUrl,
      clusters: clusters.map(settingsOf),
      sweepSeconds,
      retentionDays,
      maxRequestsPerSecond: plan.maxRequestsPerSecond,
    });
    const targets = { name, table, bucket, queue: this.queue, clusters: this.clusterNames };
    this.remediate = new BundledFunction(this, 'Remediate', {
      kind: 'remediate',
      description: 'podmedic: diagnoses and treats stuck pods and Jobs',
      ...REMEDIATE_FUNCTION,
      statements: [...statementsFor(this, ACCESS.remediate, targets), ...mayEncrypt(this, key)],
      environment,
      logs,
      network,
    });
    this.remediate.read(this.queue, { ...WORK_QUEUE, maxConcurrency: plan.maxConcurrency });
    this.sweep = new BundledFunction(this, 'Sweep', {
      kind: 'sweep',
      description: 'podmedic: finds what the exporters missed, and wakes work that is due',
      ...SWEEP_FUNCTION,
      statements: [...statementsFor(this, ACCESS.sweep, targets), ...mayEncrypt(this, key)],
      environment,
      logs,
      network,
    });
    this.sweep.lambda.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(1) });

    const details: GroupDetails = {
      version: 1,
      clusters: clusters.map((cluster) => ({
        ...settingsOf(cluster),
        identity: cluster.identity,
        install: cluster.install,
        writesIn: cluster.writeNamespaces?.[0],
      })),
      roles: { remediate: this.remediate.role.roleArn, sweep: this.sweep.role.roleArn },
      vpcId: network?.placement.vpc.vpcId,
      sweepSeconds,
    };
    new StringParameter(this, 'Description', {
      parameterName: parameterNames(name).group(props.groupId),
      stringValue: JSON.stringify(details),
    });
  }

  /** A sweep that started sooner would be refused by the cluster, and would ring the alarm on a first deploy. */
  startSweepsAfter(ready: readonly IDependable[]): void {
    const rule = new Rule(this, 'Schedule', {
      schedule: Schedule.rate(Duration.minutes(SWEEP_FUNCTION.scheduleMinutes)),
      targets: [new LambdaFunction(this.sweep.lambda)],
    });
    rule.node.addDependency(...ready);
  }
}
