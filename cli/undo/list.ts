import pLimit from 'p-limit';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { newestFirst, readAll } from '../../shared/engine/operator/history.ts';
import { changesOf, reversalOf } from '../../shared/engine/operator/undo.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import type { Attempt, Incident } from '../../shared/model/incident.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import { incidents } from '../../shared/model/records.ts';
import { warnOfUnreadable } from '../incidents/filter.ts';
import type { ClusterFlags } from '../options.ts';
import { note, print, printJson } from '../output/print.ts';
import { formatTable } from '../output/table.ts';
import { age } from '../output/time.ts';
import { clusterNameOf } from '../run/identity.ts';

const READS_AT_ONCE = 5;

interface Recorded {
  readonly incident: Incident;
  readonly attempt: Attempt;
  /** Whether the cluster was seen to bear it still. */
  readonly checked: boolean;
}

/** Drops the changes that somebody has overtaken. Those in other clusters, or in one out of reach, stay unchecked. */
async function stillInForce(recorded: readonly Recorded[], flags: ClusterFlags): Promise<readonly Recorded[]> {
  let api: KubernetesCluster | undefined;
  try {
    const connection = await connect({ ...flags, env: process.env });
    const reader = (api = new KubernetesCluster(connection));
    const kept = await pLimit(READS_AT_ONCE).map(recorded, async (change) => {
      const { is } = await reversalOf(reader, Date.now, change.incident, change.attempt);
      if (is === 'possible') return [{ ...change, checked: true }];
      return is === 'not-found' && change.incident.cluster !== clusterNameOf(connection) ? [change] : [];
    });
    return kept.flat();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    note(`Could not check these against the cluster: ${messageOf(error)}`);
    return recorded;
  } finally {
    api?.close();
  }
}

export async function listChanges(table: Table, flags: ClusterFlags & { readonly output: string }): Promise<void> {
  const { records, unreadable } = await readAll(table, incidents);
  warnOfUnreadable(unreadable);
  records.sort(newestFirst);
  const recorded = records.flatMap((incident) =>
    changesOf(incident).map((attempt) => ({ incident, attempt, checked: false })),
  );
  const changes = (recorded.length > 0 ? await stillInForce(recorded, flags) : []).map(
    ({ incident, attempt, checked }) => ({
      incident: incident.id,
      cluster: incident.cluster,
      namespace: incident.namespace,
      workload: incident.workload,
      action: attempt.action,
      description: attempt.description,
      ...attempt.change,
      at: attempt.startedAt,
      checked,
      /** A fix that the workload's manifests lack. */
      notInSource: attempt.fix ?? null,
    }),
  );

  if (flags.output === 'json') printJson({ changes });
  else if (changes.length === 0) note('No change by podmedic is in force.');
  else {
    const rows = changes.map((change) => [
      ...[change.incident, change.cluster, change.namespace, change.description, age(change.at, Date.now())],
      (change.checked ? 'yes' : 'not checked') + (change.notInSource ? ', and not in its source' : ''),
    ]);
    print(formatTable([['INCIDENT', 'CLUSTER', 'NAMESPACE', 'CHANGE', 'AGE', 'IN FORCE'], ...rows]));
  }
}
