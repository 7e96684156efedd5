// A new account may run fewer functions at once than one of podmedic's queues asks for.
import { GetAccountSettingsCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { callAws } from '../../shared/adapters/aws/errors.ts';
import { type Check, passed, warned } from '../../shared/deploy/cluster-checks.ts';
import { WORK_QUEUE } from '../../shared/deploy/function-sizes.ts';
import { NOTIFY_QUEUE } from '../../shared/deploy/notify-function.ts';
import type { Checkup } from './checkup.ts';

export async function checkConcurrency({ aws, config, deployment }: Checkup): Promise<Check> {
  const { AccountLimit } = await callAws("read the account's Lambda quotas", () =>
    new LambdaClient(aws).send(new GetAccountSettingsCommand()),
  );
  const free = AccountLimit?.UnreservedConcurrentExecutions ?? 0;
  const cap = (config ?? deployment?.details)?.maxConcurrency ?? WORK_QUEUE.maxConcurrency;
  // Each group of clusters has a queue and a sweep.
  const needed = (deployment?.groups.length ?? 1) * (cap + 1) + Math.min(cap, NOTIFY_QUEUE.maxConcurrency);
  if (free >= needed)
    return passed('concurrency', `podmedic runs up to ${needed} functions at once, of the ${free} that are free`);
  return warned(
    'concurrency',
    `a storm would take ${needed} functions at once and ${free} are free, so it would throttle podmedic and your other functions`,
    'raise the Lambda quota "Concurrent executions", or lower "maxConcurrency" in the config',
  );
}
