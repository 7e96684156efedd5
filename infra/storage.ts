// The table and the bucket outlive the stack. CloudFormation names them, so that a reinstall does not collide with them.
// They also outlive a failed first deploy: evidence may be in the bucket by then, and deleting it would fail the rollback.
import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, ProjectionType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { BlockPublicAccess, Bucket, BucketEncryption, ObjectOwnership } from 'aws-cdk-lib/aws-s3';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';
import { EVIDENCE_PREFIX, TABLE_LAYOUT } from '../shared/model/deployment.ts';
import { acknowledge, denyWithoutTls } from './iam.ts';

export function stateTable(scope: Construct, key: IKey | undefined): Table {
  const { partitionKey, sortKey, timeToLive, dueIndex } = TABLE_LAYOUT;
  const table = new Table(scope, 'Table', {
    partitionKey: { name: partitionKey, type: AttributeType.STRING },
    sortKey: { name: sortKey, type: AttributeType.STRING },
    timeToLiveAttribute: timeToLive,
    billingMode: BillingMode.PAY_PER_REQUEST,
    encryption: key ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.AWS_MANAGED,
    encryptionKey: key,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RemovalPolicy.RETAIN,
  });
  table.addGlobalSecondaryIndex({
    indexName: dueIndex.name,
    partitionKey: { name: dueIndex.partitionKey, type: AttributeType.STRING },
    sortKey: { name: dueIndex.sortKey, type: AttributeType.NUMBER },
    projectionType: ProjectionType.KEYS_ONLY,
  });
  return table;
}

export function evidenceBucket(scope: Construct, retentionDays: number, key: IKey | undefined): Bucket {
  const bucket = new Bucket(scope, 'Evidence', {
    ...(key ? { encryptionKey: key, bucketKeyEnabled: true } : { encryption: BucketEncryption.S3_MANAGED }),
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    objectOwnership: ObjectOwnership.BUCKET_OWNER_ENFORCED,
    lifecycleRules: [{ prefix: EVIDENCE_PREFIX, expiration: Duration.days(retentionDays) }],
    removalPolicy: RemovalPolicy.RETAIN,
  });
  bucket.addToResourcePolicy(
    denyWithoutTls(
      ['s3:GetObject', 's3:GetObjectVersion', 's3:PutObject', 's3:DeleteObject', 's3:ListBucket'],
      [bucket.bucketArn, bucket.arnForObjects('*')],
    ),
  );
  bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
  acknowledge(
    bucket,
    'S1',
    'Access logs would need a second retained bucket. CloudTrail data events can record reads.',
  );
  acknowledge(bucket, 'S10', 'Plain HTTP is denied for each data action by name, as no action here has a wildcard.');
  return bucket;
}
