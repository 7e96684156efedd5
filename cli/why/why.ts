import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { explain } from '../../shared/engine/preview/explain.ts';
import { NO_STATE } from '../../shared/engine/preview/rehearse.ts';
import { UserError } from '../../shared/model/errors.ts';
import { incidentSummarySchema } from '../../shared/model/incident.ts';
import { kindAndName } from '../../shared/model/kubernetes/meta.ts';
import { namesBackend, openBackend } from '../backend.ts';
import { parseWorkload, readWorkload } from '../named-workload.ts';
import type { ClusterFlags, StateOptions } from '../options.ts';
import { note, print, printJson } from '../output/print.ts';
import { settingsInForce, type SettingsSource } from './settings.ts';
import { explanationText } from './text.ts';

export interface WhyFlags extends ClusterFlags, StateOptions {
  readonly namespace?: string;
  readonly policies?: string;
  readonly clusterName?: string;
  readonly output: 'text' | 'json';
}

/** Before podmedic has ever run there is no state, and the question still has an answer. */
function backendOrNone(flags: WhyFlags): Promise<SettingsSource> {
  return openBackend(flags).catch((error: unknown) => {
    if (!(error instanceof UserError) || namesBackend(flags)) throw error;
    const policies = flags.policies ?? 'the built-in policies';
    note(error.message.split('\n')[0] ?? '');
    note(
      `Found no state folder or deployment, so this goes by ${policies} and no history. Name one with --state or --aws.`,
    );
    return { table: NO_STATE };
  });
}

export async function why(words: readonly string[], flags: WhyFlags): Promise<void> {
  const named = parseWorkload(words);
  const backend = await backendOrNone(flags);
  const connection = await connect({ ...flags, env: process.env });
  const { cluster, policies } = await settingsInForce(backend, connection, flags);
  const api = new KubernetesCluster(connection);
  try {
    const namespace = flags.namespace ?? connection.namespace ?? 'default';
    const object = await readWorkload(api, named, namespace);
    const options = { cluster: { ...cluster, api }, table: backend.table, policies: () => policies, clock: Date.now };
    const explanation = await explain(options, object);

    const { scope, incidents, ...rest } = explanation;
    const summaries = incidents.map((incident) => incidentSummarySchema.parse(incident));
    if (flags.output === 'json') printJson({ namespace, workload: kindAndName(scope), ...rest, incidents: summaries });
    else print(explanationText(explanation));
  } finally {
    api.close();
  }
}
