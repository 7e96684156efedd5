import type { IncidentFilter } from '../../shared/engine/operator/filter.ts';
import { CAUSES } from '../../shared/model/diagnosis.ts';
import { UserError } from '../../shared/model/errors.ts';
import { incidentSchema } from '../../shared/model/incident.ts';
import { counted, listed } from '../../shared/model/input/wording.ts';
import { kindNamed } from '../../shared/policy/kinds.ts';
import type { Backend } from '../backend.ts';
import { checkChoices, durationFlag } from '../flag-values.ts';
import type { FilterOptions } from '../options.ts';
import { note } from '../output/print.ts';

export function filterFrom(options: FilterOptions, now: number): IncidentFilter {
  const { cluster, namespace, workload, cause, policy, status, since } = options;
  for (const [flag, values] of Object.entries({ cluster, namespace, workload, policy })) {
    if (values?.includes('')) throw new UserError(`--${flag} has an empty value; give a name, or leave the flag out`);
  }
  checkChoices('--cause', cause, CAUSES);
  checkChoices('--status', status, incidentSchema.shape.status.options);
  return {
    cluster,
    namespace,
    workload: workload?.map((typed) => typed.replace(/^[^/]+(?=\/)/, (kind) => kindNamed(kind) ?? kind)),
    cause,
    policy,
    status,
    since: since === undefined ? undefined : now - durationFlag('--since', since),
  };
}

export function checkClusters({ aws }: Backend, filter: IncidentFilter): void {
  const known = aws?.clusters.map(({ name }) => name);
  const unknown = filter.cluster?.filter((name) => !name.includes('*') && known?.includes(name) === false) ?? [];
  // Only a warning: a cluster that has left the deployment still has a history.
  if (unknown.length > 0) note(`warning: the deployment has no cluster named ${listed(unknown)}`);
}

export function warnOfUnreadable(ids: readonly string[]): void {
  if (ids.length === 0) return;
  const some = ids.slice(0, 3).join(', ') + (ids.length > 3 ? ', …' : '');
  note(
    `warning: left out ${counted(ids.length, 'record')} (${some}): damaged, or written by a newer podmedic; upgrade podmedic to read those`,
  );
}
