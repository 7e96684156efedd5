// The construct's public types. They import nothing from shared/, whose types need zod, which a user does not have.
// The compiler keeps the two in step: stack.ts passes the config's types in, and plan.ts passes these on.
import type { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ActionName } from './action-name.ts';

/** Where the functions run, for a cluster whose endpoint is private or limited by address. */
export interface NetworkProps {
  readonly vpc: IVpc;

  /**
   * They need a NAT gateway, or VPC endpoints for EKS, SSM, SQS, EventBridge, CloudFormation, DynamoDB and S3.
   *
   * @default - the VPC's private subnets
   */
  readonly subnets?: SubnetSelection;

  /**
   * The cluster must admit them on port 443.
   *
   * @default - a new group, which the cluster's own security group is told to admit
   */
  readonly securityGroups?: ISecurityGroup[];
}

export interface Toleration {
  readonly key?: string;
  readonly operator?: 'Exists' | 'Equal';
  readonly value?: string;
  readonly effect?: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
  readonly tolerationSeconds?: number;
}

/** The exporter's pod. */
export interface ExporterProps {
  /**
   * Any image with Node.js 24 on its PATH. The exporter's code comes in a ConfigMap.
   *
   * @default 'public.ecr.aws/docker/library/node:24-slim'
   */
  readonly image?: string;

  /**
   * An image from the Dockerfile's target `exporter`, pinned by digest. It takes the place of `image` and the ConfigMap.
   *
   * @default - the code comes in a ConfigMap
   */
  readonly prebuiltImage?: string;

  /** @default - it asks for 10m of CPU and 80Mi, and is limited to 256Mi */
  readonly resources?: {
    readonly requests?: { readonly cpu?: string; readonly memory?: string };
    readonly limits?: { readonly cpu?: string; readonly memory?: string };
  };

  /** @default - its Deployment and pod have only podmedic's own labels */
  readonly labels?: Record<string, string>;

  /** @default - none; the node's own credentials pull the image */
  readonly imagePullSecrets?: string[];

  /** @default - any Linux node */
  readonly nodeSelector?: Record<string, string>;

  /** @default - none */
  readonly tolerations?: Toleration[];

  /** @default - the cluster's default priority */
  readonly priorityClassName?: string;

  /**
   * Further environment variables. They appear in the template, so give no secret.
   *
   * @default - none
   */
  readonly env?: Record<string, string>;
}

/** Each may be set on a cluster, or on the construct as the default for all. */
export interface ClusterOptions {
  /**
   * Caps every policy. Below `enforce`, RBAC grants podmedic no write at all.
   *
   * @default 'enforce', which leaves the choice to the policies; their own default is a dry run
   */
  readonly maxMode?: 'off' | 'dry-run' | 'enforce';

  /**
   * The actions that RBAC allows. `notify` always works.
   *
   * @default ['delete-pod', 'evict-pod', 'fail-job', 'fail-pod']
   */
  readonly actions?: ActionName[];

  /**
   * The only namespaces in which RBAC allows writes. They must exist.
   *
   * @default - all namespaces
   */
  readonly writeNamespaces?: string[];

  /**
   * Adds a ValidatingAdmissionPolicy that refuses any write of podmedic's that `actions` would not make.
   *
   * @default false
   */
  readonly admissionPolicy?: boolean;

  /**
   * With `gitops` there is no installer: apply what `podmedic manifests` prints.
   *
   * @default 'deploy'
   */
  readonly install?: 'deploy' | 'gitops';

  /**
   * How the exporter gets its role. `pod-identity` needs the EKS Pod Identity Agent in the cluster.
   *
   * @default 'irsa'
   */
  readonly identity?: 'irsa' | 'pod-identity';

  /**
   * Registers the cluster's issuer with IAM if nothing has yet. It is never removed, as other roles may come to use it.
   *
   * @default false - IRSA without a provider fails the deploy
   */
  readonly createOidcProvider?: boolean;

  /**
   * Where the exporter runs. podmedic treats no pod there.
   *
   * @default 'podmedic'
   */
  readonly namespace?: string;

  /**
   * A cluster's own fields replace those of the default one by one.
   *
   * @default - see ExporterProps
   */
  readonly exporter?: ExporterProps;

  /** @default - the functions run outside any VPC and use the cluster's public endpoint */
  readonly network?: NetworkProps;

  /**
   * Puts the cluster's resources in a nested stack of this name, for more clusters than one stack holds.
   * To move a cluster, remove it, deploy, and add it again.
   *
   * @default - the construct's own stack
   */
  readonly nestedStack?: string;
}

export interface ClusterProps extends ClusterOptions {
  /** Of an existing EKS cluster in the stack's account and region. A literal, not a token. */
  readonly name: string;
}

interface DestinationBase {
  /** What a policy's `notify` or a namespace's annotation calls it. */
  readonly name: string;

  /**
   * Gets the notices for which nothing picks a destination.
   *
   * @default - true for the first, if none is marked
   */
  readonly default?: boolean;

  /**
   * It hears of an incident only from when that has one of these impacts, until it is resolved.
   *
   * @default - every incident
   */
  readonly impact?: ('down' | 'degraded' | 'batch' | 'none')[];
  /** @default - the secret or topic has no customer-managed key */
  readonly kmsKeyArn?: string;
}

/** Give `secret` or `parameter`. */
export interface SecretProps {
  /** The name or ARN of a Secrets Manager secret. */
  readonly secret?: string;
  /** The name of an SSM SecureString parameter. */
  readonly parameter?: string;
  /** @default - it has no customer-managed key */
  readonly kmsKeyArn?: string;
}

/** Its secret is an integration's routing key. */
export interface PagerDutyDestination extends DestinationBase, SecretProps {
  readonly type: 'pagerduty';
  /** @default 'https://events.pagerduty.com/v2/enqueue' */
  readonly url?: string;
}

/** Its secret is the URL of a workflow's webhook trigger. */
export interface TeamsDestination extends DestinationBase, SecretProps {
  readonly type: 'teams';
}

/** Its secret is the key that each request is signed with. */
export interface WebhookDestination extends DestinationBase, SecretProps {
  readonly type: 'webhook';
  readonly url: string;
}

/** Its secret is the Slack app's signing secret. With neither users nor groups, there are no buttons. */
export interface SlackButtonsProps extends SecretProps {
  /** Member IDs, such as U012AB3CD. */
  readonly users?: string[];
  /** IDs of user groups, such as S0614TZR7. */
  readonly groups?: string[];
  /** Needed with `groups`: a bot token that has the scope usergroups:read. */
  readonly botToken?: SecretProps;
}

/** Its secret is an incoming webhook's URL or a bot token. */
export interface SlackDestination extends DestinationBase, SecretProps {
  readonly type: 'slack';

  /** Needed with a bot token. */
  readonly channel?: string;
}

export interface SnsDestination extends DestinationBase {
  readonly type: 'sns';
  readonly topicArn: string;

  /** @default 'text', which suits mail */
  readonly format?: 'text' | 'json' | 'amazon-q';
}

export interface PodmedicProps extends ClusterOptions {
  readonly clusters: (string | ClusterProps)[];

  /**
   * Tells deployments in one account and region apart. It names the event bus and the SSM path.
   *
   * @default 'podmedic'
   */
  readonly name?: string;

  /**
   * The path of a policy file. A deploy stores it in SSM, unless someone has changed the policies there.
   *
   * @default - the built-in policies apply in dry-run until `podmedic policies push`
   */
  readonly policiesFile?: string;

  /** @default - notices go only to `topic` and `eventBus` */
  readonly destinations?: (
    SlackDestination | SnsDestination | PagerDutyDestination | TeamsDestination | WebhookDestination
  )[];
  /**
   * Links for each notice. A `url` may hold values such as `{namespace}` and `{pod}`.
   *
   * @default - none
   */
  readonly links?: { readonly name: string; readonly url: string }[];
  /**
   * The hosts to which a workload's `podmedic/runbook` may lead.
   *
   * @default - none, so no such link is shown
   */
  readonly runbookHosts?: string[];
  /**
   * Who may approve, reject, acknowledge and pause from Slack. It adds a public function URL.
   *
   * @default - no buttons
   */
  readonly slackButtons?: SlackButtonsProps;

  /**
   * Addresses that get notices and alarms, as the destination `email`. Each must confirm its subscription.
   *
   * @default - none
   */
  readonly emails?: string[];

  /**
   * How long evidence and finished incidents are kept, in whole days.
   *
   * @default Duration.days(30)
   */
  readonly retention?: Duration;

  /**
   * From one sweep of a cluster to the next, in whole minutes up to an hour.
   *
   * @default Duration.minutes(5)
   */
  readonly sweepInterval?: Duration;

  /**
   * How long the functions' logs are kept: one of the periods that CloudWatch offers.
   *
   * @default Duration.days(30)
   */
  readonly logRetention?: Duration;

  /**
   * How many functions one queue may keep busy, from 2 to 1,000.
   *
   * @default 50
   */
  readonly maxConcurrency?: number;

  /**
   * The most requests a second that the engine makes of each cluster, from 5 to 10,000. Beyond it, work waits, and
   * steps that are due and workloads that are down go first.
   *
   * @default 400
   */
  readonly maxRequestsPerSecond?: number;

  /**
   * For the table, bucket, queues, topics and logs. Its policy must admit the services that docs/hardening.md names.
   *
   * @default - keys that AWS manages
   */
  readonly encryptionKey?: IKey;

  /** @default - none */
  readonly permissionsBoundary?: IManagedPolicy;

  /**
   * The table that an earlier deployment left behind.
   *
   * @default - a new table, which is kept when the stack is deleted
   */
  readonly table?: ITable;

  /**
   * The bucket that an earlier deployment left behind. It keeps its own lifecycle rule.
   *
   * @default - a new bucket, which is kept when the stack is deleted
   */
  readonly evidenceBucket?: IBucket;
}
