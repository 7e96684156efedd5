import * as z from 'zod';
import { readAll } from '../../shared/engine/operator/history.ts';
import { addPauses, awaitClaimedActions, overlaps, pausesInForce } from '../../shared/engine/operator/pauses.ts';
import { UserError } from '../../shared/model/errors.ts';
import { kindAndName } from '../../shared/model/kubernetes/meta.ts';
import type { Pause } from '../../shared/model/pause.ts';
import { Collection } from '../../shared/model/records.ts';
import { iso, SECOND } from '../../shared/model/time.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import { type Backend, openBackend, refuseIdleDefaultFolder } from '../backend.ts';
import { checkChoices, currentUser, durationFlag } from '../flag-values.ts';
import { note, print, printJson } from '../output/print.ts';
import { describePause } from './describe.ts';
import { type ScopeOptions, scopesFrom } from './scopes.ts';

export interface PauseOptions extends ScopeOptions {
  readonly for?: string;
  readonly reason?: string;
  readonly list?: boolean;
  readonly output: 'text' | 'json';
}

/** A write to the cluster is over within 15 s. */
const PATIENCE = 20 * SECOND;
const LONGEST_REASON = 200;

async function knownClusters({ aws, table }: Backend): Promise<string[]> {
  if (aws) return aws.clusters.map(({ name }) => name);
  const { records } = await readAll(table, new Collection('policies', z.object({ cluster: z.string() })));
  return records.map(({ cluster }) => cluster);
}

function printPauses(pauses: readonly Pause[], { output }: PauseOptions, now: number): void {
  if (output === 'json') printJson({ pauses });
  else for (const entry of pauses) print(`Paused: ${describePause(entry, now)}.`);
}

async function listPauses(options: PauseOptions): Promise<void> {
  const scopes = scopesFrom(options);
  const { table, place } = await openBackend(options);
  const now = Date.now();
  const pauses = (await pausesInForce(table, now)).filter((entry) => scopes.some((scope) => overlaps(scope, entry)));
  printPauses(pauses, options, now);
  if (pauses.length === 0) note(`Nothing is paused in ${place}.`);
}

export async function pause(options: PauseOptions): Promise<void> {
  if (options.list) return listPauses(options);
  const scopes = scopesFrom(options);
  const duration = options.for === undefined ? undefined : durationFlag('--for', options.for);
  if (duration === 0) throw new UserError('--for is 0, which would pause nothing; "podmedic resume" ends a pause');

  await refuseIdleDefaultFolder(options);
  const backend = await openBackend(options);
  const known = options.cluster ? await knownClusters(backend) : [];
  if (known.length > 0) checkChoices('nothing was paused: --cluster', options.cluster, known);

  const now = Date.now();
  const added = scopes.map((scope) => ({
    ...scope,
    at: iso(now),
    until: duration === undefined ? undefined : iso(now + duration),
    by: currentUser(),
    reason: oneLine(options.reason ?? '', LONGEST_REASON) || undefined,
  }));
  const replaced = await addPauses(backend.table, added, now);
  printPauses(added, options, now);
  for (const old of replaced) note(`This replaces the pause of ${describePause(old, now)}.`);

  for (const { scope } of await awaitClaimedActions(backend.table, scopes, Date.now, PATIENCE)) {
    note(`An action on ${kindAndName(scope)} in ${scope.namespace} began before the pause, and may still finish.`);
  }
  note(`No new action starts there. The pause is stored in ${backend.place}.`);
}
