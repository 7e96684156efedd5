// The customer-managed key. Its own policy is its owner's to write: docs/hardening.md has what it must allow.
import { Stack } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';
import { allow } from './iam.ts';

function throughStorage(scope: Construct, key: IKey | undefined, actions: string[]): PolicyStatement[] {
  const services = ['dynamodb', 's3', 'sqs', 'sns'].map(
    (service) => `${service}.${Stack.of(scope).region}.amazonaws.com`,
  );
  return key ? [allow(actions, [key.keyArn], { StringEquals: { 'kms:ViaService': services } })] : [];
}

/** Enough to read anything, and to write the table. */
export const mayDecrypt = (scope: Construct, key: IKey | undefined): PolicyStatement[] =>
  throughStorage(scope, key, ['kms:Decrypt']);

export const mayEncrypt = (scope: Construct, key: IKey | undefined): PolicyStatement[] =>
  throughStorage(scope, key, ['kms:Decrypt', 'kms:GenerateDataKey']);
