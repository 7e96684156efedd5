import { hostname } from 'node:os';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { clientConfig } from '../shared/adapters/aws/clients.ts';
import { putBatch } from '../shared/adapters/aws/event-bridge.ts';
import { locateCluster } from '../shared/adapters/kubernetes/connect/find-cluster.ts';
import { UserError } from '../shared/model/errors.ts';
import { runExporter } from './exporter.ts';
import { jsonLogger } from './log.ts';
import { readSettings, requirePodCredentials } from './settings.ts';

// On Node.js 20 the SDK would put a notice among the lines of JSON. It is bundled, so its future does not matter here.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const log = jsonLogger((line) => process.stderr.write(line));

async function main(): Promise<void> {
  const stop = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT']) {
    process.once(name, () => {
      stop.abort();
    });
  }

  const { env } = process;
  const settings = readSettings(env);
  const located = await locateCluster({ env }, (feature) => {
    throw new UserError(
      `The exporter cannot use ${feature} to reach the cluster. Run it in the cluster, list the API server in NO_PROXY, or point KUBECONFIG at "kubectl proxy".`,
    );
  });
  const connection = { ...located, name: settings.cluster };
  if (connection.inCluster) requirePodCredentials(env);

  // The publisher does the retrying, because it can merge while it waits.
  const client = new EventBridgeClient({ ...clientConfig(), maxAttempts: 1 });
  await client.config.region().catch(() => {
    throw new UserError('AWS_REGION is not set; set it to the Region of the event bus.');
  });

  await runExporter({
    settings,
    connection,
    put: (events) => putBatch(client, settings.eventBus, events),
    self: { namespace: (connection.inCluster && connection.namespace) || 'podmedic', name: hostname() },
    log,
    signal: stop.signal,
  });
}

void main()
  .catch((error: unknown) => {
    log.error(error instanceof UserError ? error.message : String(error instanceof Error ? error.stack : error));
    process.exitCode = 2;
  })
  // A call that EventBridge has not answered must not keep the process past its grace period.
  .finally(() => process.stderr.write('', () => process.exit()));
