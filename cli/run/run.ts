// `podmedic run`: the watcher and the engine in one process, with a state folder in place of AWS.
import { openStateFolder, type StateFolder } from '../../shared/adapters/files/state-folder.ts';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import type { Connection } from '../../shared/adapters/kubernetes/connect/connection.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { watchTrouble } from '../../shared/adapters/kubernetes/watch/watcher.ts';
import { Engine } from '../../shared/engine/engine.ts';
import { LocalRequestLimit } from '../../shared/engine/pace/request-spacing.ts';
import { HealthyRevisionRecorder } from '../../shared/engine/state/healthy-revisions.ts';
import { UserError } from '../../shared/model/errors.ts';
import { usesRollback } from '../../shared/model/policy.ts';
import { HOUR, SECOND } from '../../shared/model/time.ts';
import { sensitivityOf } from '../../shared/policy/opt-in.ts';
import { durationFlag } from '../flag-values.ts';
import type { ClusterFlags } from '../options.ts';
import { Dispatcher } from './dispatcher.ts';
import { identityOf } from './identity.ts';
import { LivePolicies, type PolicyFlags } from './live-policies.ts';
import { createLogger } from './logger.ts';
import { type NoticeSetUp, readNoticeSetUp } from './notice-set-up.ts';
import { listenToButtons, startNotifications } from './notifications.ts';
import { repeat } from './repeat.ts';
import { keepHeapSmall } from './small-heap.ts';

/** Short, so that the passes which fall due start one by one, and none meets a burst of others. */
const TICK = 100;
/** A pod that is merely starting is not looked at before this. */
const PATIENCE = 5 * SECOND;

export interface RunOptions extends ClusterFlags, PolicyFlags {
  readonly state: string;
  readonly retention: string;
  readonly clusterName?: string;
  readonly destinations?: string;
  readonly maxRequestsPerSecond: number;
  readonly metricsPort?: number;
  readonly metricsByNamespace?: boolean;
  readonly logFormat: 'text' | 'json';
}

interface Parts {
  readonly policies: LivePolicies;
  readonly setUp: NoticeSetUp;
  readonly connection: Connection;
  readonly folder: StateFolder;
  readonly retention: number;
  readonly stop: AbortController;
}

async function serve(
  options: RunOptions,
  { policies, setUp, connection, folder, retention, stop }: Parts,
): Promise<void> {
  const { table, evidence } = folder;
  const { signal } = stop;
  const log = createLogger(options.logFormat, (line) => process.stderr.write(line));
  const { name, ownNamespace } = identityOf(connection, options.clusterName);
  const api = new KubernetesCluster(connection, new LocalRequestLimit(options.maxRequestsPerSecond));
  // Any reply tells the cluster's time, which noting healthy revisions needs before the engine has had reason to ask.
  api.get('Namespace', '', 'default').catch(() => undefined);
  const port = options.metricsPort;
  const metrics =
    port === undefined
      ? undefined
      : await (
          await import('./metrics.ts')
        ).serveMetrics({ port, table, signal, byNamespace: options.metricsByNamespace });
  const notifications = startNotifications({ table, setUp, log, signal, ...metrics });

  const engine = new Engine({
    cluster: { name, api, context: connection.context, ownNamespace, maxMode: policies.cap },
    policies: () => policies.set,
    asksAboutSecrets: !connection.inCluster,
    meter: metrics?.meter ?? (() => undefined),
    ...{ table, evidence, log, retention, clock: Date.now, soleWorker: true },
  });
  const healthyRevisions = new HealthyRevisionRecorder({
    cluster: name,
    table,
    clock: () => Date.now() + api.clockSkew(),
  });
  const dispatcher = new Dispatcher({
    clock: Date.now,
    cluster: name,
    engine,
    table,
    log,
    signal,
    requestsPerSecond: options.maxRequestsPerSecond,
    onNotices: notifications.poke,
  });
  const every = (interval: number, task: string, chore: () => Promise<void>): Promise<void> =>
    repeat(task, () => chore().then(() => Date.now() + interval), log, signal).done;

  const chores = [
    notifications.done,
    listenToButtons({ table, setUp, log, signal }),
    every(TICK, 'read the wake times', () => dispatcher.tick()),
    every(SECOND, 'note healthy revisions', () => healthyRevisions.flush(policies.set)),
    every(HOUR, 'clear expired state', () => folder.clearExpired(Date.now(), retention)),
    policies.follow({
      ...{ table, cluster: name, ownNamespace, log, signal },
      onChange: () => {
        notifications.poke();
        return dispatcher.wakeAll();
      },
    }),
  ];
  try {
    await watchTrouble({
      ...{ connection, signal, log, patience: PATIENCE },
      sensitivity: () => sensitivityOf(policies.set),
      onReport: ({ hint, status }) => {
        dispatcher.hint({ ...hint, status });
      },
      wantsPods: () => usesRollback(policies.set),
      onPod: (pod, gone) => {
        healthyRevisions.see(pod, gone);
      },
      onSynced: () => {
        metrics?.setReady();
        log.info(`watching all namespaces of ${name}, with ${policies.describe()}`, { state: options.state });
      },
    });
  } finally {
    stop.abort();
    await Promise.all([...chores, dispatcher.drained()]);
    api.close();
  }
}

export async function run(options: RunOptions): Promise<void> {
  keepHeapSmall();
  const retention = durationFlag('--retention', options.retention);
  const policies = await LivePolicies.load(options);
  const setUp = await readNoticeSetUp(options.destinations, process.env);
  const connection = await connect({ ...options, env: process.env });
  const folder = await openStateFolder(options.state, { create: true });
  const stop = new AbortController();
  const unlock = await folder.lockForRun(() => {
    stop.abort(new UserError(`another "podmedic run" has taken over ${options.state}, so this one has stopped`));
  });

  // The first signal lets the passes under way finish. A second ends the process at once, which is safe too.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => {
      stop.abort();
    });
  try {
    await serve(options, { policies, setUp, connection, folder, retention, stop });
  } finally {
    stop.abort();
    await unlock();
  }
  if (stop.signal.reason instanceof UserError) throw stop.signal.reason;
}
