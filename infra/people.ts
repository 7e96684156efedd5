// Managed policies for the people who use the CLI. Each stands alone, and none is attached to anybody.
import { ManagedPolicy, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { type Access, ACCESS } from '../shared/deploy/iam-access.ts';
import { parameterNames } from '../shared/model/deployment.ts';
import { mayDecrypt } from './encryption.ts';
import { acknowledge, allow, parameterArn, statementsFor } from './iam.ts';
import type { Shared } from './worker-group.ts';

const VIEW: Access = {
  tableRead: ['dynamodb:GetItem', 'dynamodb:Query'],
  evidence: ['s3:GetObject'],
  policies: ['ssm:GetParameter', 'ssm:GetParameters'],
};

const OPERATE: Access = {
  ...VIEW,
  tableWrite: ['dynamodb:PutItem', 'dynamodb:ConditionCheckItem'],
  // `undo` notes on the workload's record that the change must not be made again.
  writtenCollections: ['pause', 'incident', 'workload'],
};

export class PeoplePolicies extends Construct {
  readonly viewer: ManagedPolicy;
  readonly operator: ManagedPolicy;
  readonly policyAuthor: ManagedPolicy;

  constructor(scope: Construct, { plan: { name }, table, bucket, key }: Shared) {
    super(scope, 'People');
    const description = parameterArn(this, parameterNames(name).description);
    const policy = (id: string, purpose: string, access: Access, ...more: PolicyStatement[]): ManagedPolicy =>
      new ManagedPolicy(this, id, {
        // A changed description replaces the policy, and the old one cannot be deleted while it is attached.
        description: `podmedic: ${purpose}`,
        statements: [
          allow(['ssm:GetParametersByPath'], [description, `${description}/*`]),
          ...statementsFor(this, access, { name, table, bucket }),
          ...more,
        ],
      });
    // Without it, S3 answers 403 for evidence that has expired, and the CLI could not tell that from a missing right.
    const list = (): PolicyStatement => allow(['s3:ListBucket'], [bucket.bucketArn]);

    this.viewer = policy('Viewer', 'view incidents, evidence and policies', VIEW, list(), ...mayDecrypt(this, key));
    this.operator = policy(
      'Operator',
      'view, pause, resume, acknowledge, retry and undo',
      OPERATE,
      list(),
      ...mayDecrypt(this, key),
    );
    this.policyAuthor = policy('PolicyAuthor', 'push, pull and diff policies', ACCESS.policyWriter);
    acknowledge(this, 'IAM5', "Wildcards stand only in resources: podmedic's own key and parameter prefixes.");
  }
}
