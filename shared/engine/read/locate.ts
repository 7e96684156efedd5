import type { Hint } from '../../model/hint.ts';
import type { Lead } from '../../model/incident.ts';
import type { Controller } from '../../model/kubernetes/controller.ts';
import { type KubeObject, refOf } from '../../model/kubernetes/meta.ts';
import { hasGroups } from '../../model/policy.ts';
import { workloads } from '../../model/records.ts';
import type { Owner } from '../../model/view.ts';
import { clusterPrefix, workloadId } from '../../model/workload.ts';
import { fitsMatch } from '../../policy/find-policy.ts';
import type { ReadOptions } from '../options.ts';
import { controllerAmong } from './controllers.ts';
import { groupOf } from './groups.ts';
import { matchTargetOf } from './match-policy.ts';
import { isGoing, OwnerReader, scopeOf } from './owners.ts';

export function leadFrom(object: KubeObject, owners: readonly Owner[]): Lead {
  const scope = scopeOf(object, owners);
  const through = object.kind === 'Pod' ? undefined : controllerAmong(object, owners)?.ref;
  return through && through.uid !== scope.uid ? { ...scope, through } : scope;
}

/** The scopes in which an object could be treated: its top owner's, and any group that a policy may put it in. */
export async function scopesOf(options: ReadOptions, object: KubeObject, reader: OwnerReader): Promise<Lead[]> {
  const [owners, { policies }] = await Promise.all([reader.chainOf(object), options.policies()]);
  const target = matchTargetOf({ ref: refOf(object), object, owners }, options.cluster.name);
  // The pass reads the namespace, and has the last word.
  const groups = policies.flatMap((policy) =>
    fitsMatch({ ...policy.match, namespaceLabels: undefined }, target) ? (groupOf(policy, object) ?? []) : [],
  );
  return [leadFrom(object, owners), ...groups];
}

export interface Located {
  readonly leads: readonly Lead[];
  /** The top owner, if it was read on the way. */
  readonly top?: Controller;
}

/** The workloads that a hint gives reason to look at. */
export async function locate(options: ReadOptions, hint: Hint): Promise<Located> {
  const { api } = options.cluster;
  const reader = new OwnerReader(api);
  const object = await api.get(hint.kind, hint.namespace, hint.name);
  if (!object) return { leads: await locateGone(options, hint, reader) };
  const [leads, chain] = await Promise.all([scopesOf(options, object, reader), reader.chainOf(object)]);
  return { leads, top: chain.length > 0 ? chain.at(-1)?.object : object };
}

/** Only the hint says whose it was. That is trusted no further than to choose where to look. */
async function locateGone(options: ReadOptions, hint: Hint, reader: OwnerReader): Promise<Lead[]> {
  const { cluster, table } = options;
  const { namespace, name, uid, owner } = hint;
  const chain = await reader.chainOf({ metadata: { namespace, name, uid: '', ownerReferences: owner && [owner] } });
  const top = chain.at(-1);
  const known = top?.object
    ? [scopeOf(top.object, chain)]
    : [(await workloads.get(table, workloadId(cluster.name, top?.ref ?? { namespace, uid: uid ?? '' })))?.data.scope];

  // With its ReplicaSet or Job gone too, only its name is left, which starts with that of its Deployment or CronJob.
  const isOrphan = top !== undefined && !top.object && isGoing(top) && known[0] === undefined;
  const stored =
    isOrphan || hasGroups(await options.policies())
      ? await workloads.list(table, `${clusterPrefix(cluster.name)}${namespace}/`)
      : [];
  const guessed = stored
    .map(({ data }) => data.scope)
    .filter((scope) => scope.groupLabels !== undefined || (isOrphan && name.startsWith(scope.name.slice(0, 40))));
  return [...known, ...guessed].filter((scope) => scope !== undefined);
}
