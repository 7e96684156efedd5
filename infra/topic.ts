import { Stack } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';

/** With no `masterKey` it is not encrypted: CloudWatch cannot publish through the AWS-managed key. */
export function alarmTopic(scope: Construct, id: string, displayName: string, masterKey: IKey | undefined): Topic {
  const topic = new Topic(scope, id, { displayName, enforceSSL: true, masterKey });
  // A policy of our own replaces the default one, which is what let alarms in.
  topic.addToResourcePolicy(
    new PolicyStatement({
      sid: 'Alarms',
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}
