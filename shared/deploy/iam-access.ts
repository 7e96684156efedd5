import type { CollectionName } from '../model/ports/table.ts';

export interface Access {
  /** On the table. A transaction is authorised by the actions on its items. */
  readonly tableRead?: readonly string[];
  readonly tableWrite?: readonly string[];
  /** The partition keys that `tableWrite` needs, for `dynamodb:LeadingKeys`. Absent: all. */
  readonly writtenCollections?: readonly CollectionName[];
  readonly dueIndex?: readonly string[];
  /** On the objects under EVIDENCE_PREFIX. */
  readonly evidence?: readonly string[];
  /** On `policyRoot/*`. */
  readonly policies?: readonly string[];
  /** On the group's work queue. */
  readonly queue?: readonly string[];
  /** On the bus, with the source of outcome events only. */
  readonly bus?: readonly string[];
  /** On the group's clusters. */
  readonly clusters?: readonly string[];
}

/** The IAM actions that each caller needs, beside writing logs and joining a VPC. */
export const ACCESS = {
  remediate: {
    tableRead: ['dynamodb:GetItem', 'dynamodb:Query'],
    tableWrite: ['dynamodb:PutItem', 'dynamodb:DeleteItem', 'dynamodb:ConditionCheckItem'],
    dueIndex: ['dynamodb:Query'],
    evidence: ['s3:PutObject'],
    policies: ['ssm:GetParameter', 'ssm:GetParameters'],
    queue: [
      'sqs:ReceiveMessage',
      'sqs:DeleteMessage',
      'sqs:GetQueueAttributes',
      'sqs:ChangeMessageVisibility',
      'sqs:SendMessage',
    ],
    bus: ['events:PutEvents'],
    clusters: ['eks:DescribeCluster'],
  },
  /** In a cluster it only lists pods and Jobs. */
  sweep: {
    tableRead: ['dynamodb:GetItem', 'dynamodb:Query'],
    tableWrite: ['dynamodb:PutItem', 'dynamodb:DeleteItem'],
    writtenCollections: ['cluster', 'healthy', 'notice', 'policies'],
    dueIndex: ['dynamodb:Query'],
    policies: ['ssm:GetParameter', 'ssm:GetParameters'],
    queue: ['sqs:SendMessage'],
    bus: ['events:PutEvents'],
    clusters: ['eks:DescribeCluster'],
  },
  /** `podmedic policies push`, and the deploy that seeds the first policies. */
  policyWriter: {
    policies: ['ssm:GetParameter', 'ssm:GetParameters', 'ssm:PutParameter', 'ssm:DeleteParameters'],
  },
} as const satisfies Record<string, Access>;
