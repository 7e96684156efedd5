import { Annotations, CustomResource, Duration, FileSystem, Stack } from 'aws-cdk-lib';
import { CfnSecurityGroupIngress } from 'aws-cdk-lib/aws-ec2';
import { CfnAccessEntry, type CfnAccessEntryProps } from 'aws-cdk-lib/aws-eks';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Construct, type IDependable } from 'constructs';
import {
  type ClusterCheckAttributes,
  INSTALLATION,
  INSTALLATION_VARIABLE,
  KEEP_AWAKE,
} from '../shared/deploy/custom-resources.ts';
import { disclosuresOf } from '../shared/deploy/disclosure.ts';
import { groupName, installationOf } from '../shared/deploy/names.ts';
import { ExporterRole } from './exporter-role.ts';
import { allow, clusterArn } from './iam.ts';
import { assetFolder, BundledFunction, type Logs } from './lambda.ts';
import type { Network } from './network.ts';
import type { PlannedCluster } from './plan.ts';
import { hasRoomFor } from './room.ts';
import type { Setup } from './setup.ts';
import type { WorkerGroup } from './worker-group.ts';

const INSTALLER_TIMEOUT_SECONDS = 600;

export interface ClusterLinkProps {
  readonly deployment: string;
  readonly cluster: PlannedCluster;
  readonly workers: WorkerGroup;
  readonly network: Network | undefined;
  readonly setup: Setup;
  readonly logs: Logs;
}

/** Everything that exists once for each cluster: its check, the exporter's role, access entries and the installer. */
export class ClusterLink extends Construct {
  readonly check: CustomResource;
  /** What must exist before a function can work in the cluster. */
  readonly ready: IDependable[];
  private installer: BundledFunction | undefined;

  constructor(
    scope: Construct,
    private readonly props: ClusterLinkProps,
  ) {
    super(scope, `Cluster-${props.cluster.name}`);
    const { deployment, cluster, workers, network } = props;
    for (const line of disclosuresOf(deployment, cluster)) Annotations.of(this).addInfo(line);
    this.check = props.setup.check(this, cluster);
    this.ready = [
      new ExporterRole(this, deployment, cluster, this.check),
      this.accessEntry('Remediate', workers.remediate.role, { kubernetesGroups: [groupName(deployment, 'remediate')] }),
      this.accessEntry('Sweep', workers.sweep.role, { kubernetesGroups: [groupName(deployment, 'sweep')] }),
    ];
    if (network?.ownSecurityGroup) {
      const ingress = new CfnSecurityGroupIngress(this, 'Ingress', {
        description: 'podmedic functions',
        groupId: this.check.getAttString('SecurityGroupId' satisfies keyof ClusterCheckAttributes),
        sourceSecurityGroupId: network.ownSecurityGroup.securityGroupId,
        ipProtocol: 'tcp',
        fromPort: 443,
        toPort: 443,
      });
      this.ready.push(ingress);
    }
    if (cluster.install === 'deploy') this.ready.push(this.installation());
  }

  /** Call it last. A stack that is full goes without, rather than fail. */
  keepInstallerAwake(): void {
    const { installer } = this;
    if (!installer || !this.props.network || !hasRoomFor(2, Stack.of(this))) return;
    const target = new LambdaFunction(installer.lambda, { event: RuleTargetInput.fromObject(KEEP_AWAKE) });
    new Rule(this, 'KeepAwake', { schedule: Schedule.rate(Duration.days(5)), targets: [target] });
  }

  private accessEntry(id: string, role: IRole, rights: Partial<CfnAccessEntryProps>): CfnAccessEntry {
    const entry = new CfnAccessEntry(this, `${id}Access`, {
      clusterName: this.props.cluster.name,
      principalArn: role.roleArn,
      type: 'STANDARD',
      ...rights,
    });
    // The check comes first, so that a wrong authentication mode gets its message and not the API's.
    entry.node.addDependency(this.check);
    return entry;
  }

  /** Each cluster has its own function: a resource's service token can never change, but its cluster's network can. */
  private installation(): CustomResource {
    const { deployment, cluster, workers, network, logs } = this.props;
    const { partition, account, region, stackId } = Stack.of(this);
    const settings = JSON.stringify(installationOf(cluster, { deployment, partition, account, region }));
    const installer = new BundledFunction(this, 'Installer', {
      kind: 'installer',
      description: `podmedic: installs the exporter and RBAC in ${cluster.name}, during a deploy`,
      memoryMb: 256,
      timeoutSeconds: INSTALLER_TIMEOUT_SECONDS,
      environment: { [INSTALLATION_VARIABLE]: settings },
      shrinkBy: `shorten "exporter" for the cluster ${cluster.name}, or use "install: gitops"`,
      statements: [
        allow(['eks:DescribeCluster'], [clusterArn(this, cluster.name)]),
        allow(['cloudformation:DescribeStacks'], [stackId]),
      ],
      logs,
      network,
    });
    this.installer = installer;
    if (network) installer.lambda.node.addDependency(this.check);
    const policyArn = `arn:${partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
    const admin = this.accessEntry('Installer', installer.role, {
      accessPolicies: [{ policyArn, accessScope: { type: 'cluster' } }],
    });
    const installation = new CustomResource(this, 'Installation', {
      resourceType: INSTALLATION,
      serviceToken: installer.lambda.functionArn,
      serviceTimeout: Duration.seconds(INSTALLER_TIMEOUT_SECONDS + 180),
      // Never read: a change in them is what makes CloudFormation call the installer again.
      properties: { Cluster: cluster.name, Settings: settings, Code: FileSystem.fingerprint(assetFolder('installer')) },
    });
    // CloudFormation deletes in the reverse order, so the way into the cluster is still open for the uninstall.
    installation.node.addDependency(admin, ...this.ready, workers.intake);
    return installation;
  }
}
