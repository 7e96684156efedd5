import { setTimeout as sleep } from 'node:timers/promises';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { findKnownIncident } from '../../shared/engine/operator/history.ts';
import { describeUndo, undo } from '../../shared/engine/operator/undo.ts';
import { UserError } from '../../shared/model/errors.ts';
import { SECOND } from '../../shared/model/time.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { openBackend } from '../backend.ts';
import { currentUser } from '../flag-values.ts';
import type { ClusterFlags, StateOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { listChanges } from './list.ts';

export interface UndoFlags extends ClusterFlags, StateOptions {
  readonly list?: boolean;
  readonly output: 'text' | 'json';
}

export async function undoCommand(typed: string | undefined, flags: UndoFlags): Promise<void> {
  if ((typed === undefined) === !flags.list) {
    throw new UserError("give either an incident's id, or --list to see what can be undone");
  }
  const { table } = await openBackend(flags);
  if (typed === undefined) return listChanges(table, flags);

  const incident = await findKnownIncident(table, typed);
  const api = new KubernetesCluster(await connect({ ...flags, env: process.env }));
  const undone: string[] = [];
  try {
    await undo({ table, api, clock: Date.now, wait: () => sleep(SECOND), by: currentUser() }, incident, (attempt) => {
      undone.push(describeUndo(attempt));
      if (flags.output === 'text') print(printable(`Undone in ${incident.namespace}: ${describeUndo(attempt)}`));
    });
  } finally {
    api.close();
    if (flags.output === 'json' && undone.length > 0) printJson({ incident: incident.id, undone });
  }
}
