// The adapters that the remediate and sweep functions of a group share.
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { EKSClient } from '@aws-sdk/client-eks';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { DynamoTable } from '../../shared/adapters/aws/dynamo-table.ts';
import { eksConnection } from '../../shared/adapters/aws/eks.ts';
import { PolicyParameters } from '../../shared/adapters/aws/policy-parameters.ts';
import { SqsWorkQueue, type WorkSender } from '../../shared/adapters/aws/sqs-work-queue.ts';
import type { Connection } from '../../shared/adapters/kubernetes/connect/connection.ts';
import type { GroupSettings } from '../../shared/deploy/group-environment.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import type { Clock } from '../../shared/model/time.ts';
import { announcer, type Publish, publishTo } from './announcer.ts';
import { PolicyCache } from './policy-cache.ts';

export interface GroupServices {
  readonly table: Table;
  readonly queue: WorkSender;
  readonly publish: Publish;
  readonly announce: Publish;
  readonly policies: () => Promise<PolicySet>;
  readonly connect: (cluster: string) => Promise<Connection>;
  readonly clock: Clock;
  readonly log: Logger;
}

export function openGroup(settings: GroupSettings, log: Logger): GroupServices {
  const config = clientConfig();
  const clock = Date.now;
  const table = new DynamoTable(new DynamoDBClient(config), settings.tableName);
  const publish = publishTo(new EventBridgeClient(config), settings.eventBusName);
  const announce = announcer(table, publish, log);
  const parameters = new PolicyParameters(new SSMClient(config), settings.name);
  const cache = new PolicyCache({ parameters, table, announce, clock, log });
  const eks = new EKSClient(config);
  // The queue's URL would otherwise override an endpoint that the account's settings choose, such as a FIPS one.
  const sqs = new SQSClient({ ...config, useQueueUrlAsEndpoint: false });
  return {
    table,
    queue: new SqsWorkQueue(sqs, settings.queueUrl),
    publish,
    announce,
    policies: () => cache.get(),
    connect: (cluster) => eksConnection(cluster, eks),
    clock,
    log,
  };
}
