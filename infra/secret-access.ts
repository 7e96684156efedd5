// The rights that a function needs to use a secret or a topic of the operator's.
import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { DestinationConfig } from '../shared/model/destination.ts';
import type { SecretSource } from '../shared/model/secret-source.ts';
import { allow, parameterArn } from './iam.ts';

/** Secrets Manager ends an ARN with six random characters, which a name or a partial ARN leaves out. */
function secretArns(scope: Construct, secret: string): string[] {
  const byName = Stack.of(scope).formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    resourceName: `${secret}-??????`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  // A token is taken for an ARN: it is what `secret.secretArn` gives.
  return secret.startsWith('arn:') || Token.isUnresolved(secret) ? [secret, `${secret}-??????`] : [byName];
}

const onKey = (arn: string | undefined, ...actions: string[]): PolicyStatement[] =>
  arn === undefined ? [] : [allow(actions, [arn])];

export const mayReadSecret = (scope: Construct, { secret, parameter, kmsKeyArn }: SecretSource): PolicyStatement[] => [
  ...(secret === undefined ? [] : [allow(['secretsmanager:GetSecretValue'], secretArns(scope, secret))]),
  ...(parameter === undefined ? [] : [allow(['ssm:GetParameter'], [parameterArn(scope, parameter)])]),
  ...onKey(kmsKeyArn, 'kms:Decrypt'),
];

export const mayReach = (scope: Construct, destination: DestinationConfig): PolicyStatement[] =>
  destination.type === 'sns'
    ? [
        allow(['sns:Publish'], [destination.topicArn]),
        ...onKey(destination.kmsKeyArn, 'kms:Decrypt', 'kms:GenerateDataKey'),
      ]
    : mayReadSecret(scope, destination);
