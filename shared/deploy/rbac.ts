// What each part of podmedic may do in a cluster. docs/permissions.md gives the same table with the reasons.
import type { V1PolicyRule } from '@kubernetes/client-node';
import { type ActionName, ACTIONS, TRAITS } from '../model/action-traits.ts';
import { WATCHED_KINDS } from '../model/hint.ts';
import { describeGrant, type Grant, isRead, may } from '../model/kubernetes/grant.ts';
import { KINDS } from '../model/kubernetes/kinds.ts';
import type { Plain } from '../model/plain.ts';
import type { Mode } from '../model/policy.ts';
import type { ClusterCaller } from './names.ts';

export type PolicyRule = Plain<V1PolicyRule>;

const onWatchedKinds = (verb: Grant['verb']): Grant[] =>
  WATCHED_KINDS.map((kind) => {
    const { apiVersion, resource } = KINDS[kind];
    return { verb, resource, group: apiVersion === 'v1' ? '' : apiVersion === 'apps/v1' ? 'apps' : 'batch' };
  });

const LIST = onWatchedKinds('list');
const WATCH = [...LIST, ...onWatchedKinds('watch')];

const DIAGNOSE = [
  ...may('get', '', 'pods', 'pods/log', 'replicationcontrollers', 'namespaces', 'nodes', 'configmaps'),
  ...may('list', '', 'pods', 'events'),
  ...may('list', '', 'nodes', 'services', 'persistentvolumeclaims', 'persistentvolumes', 'resourcequotas'),
  ...may('list', 'discovery.k8s.io', 'endpointslices'),
  ...may('list', 'storage.k8s.io', 'storageclasses'),
  ...may('list', 'batch', 'jobs'),
  ...may('get', 'apps', 'replicasets', 'deployments', 'statefulsets', 'daemonsets'),
  ...may('list', 'apps', 'replicasets', 'controllerrevisions'),
  ...may('get', 'batch', 'jobs', 'cronjobs'),
];

export interface Powers {
  readonly maxMode: Mode;
  readonly actions: readonly ActionName[];
}

/** A dry run keeps the reads of its actions, as it decides just as a real one does. */
function engineGrants({ maxMode, actions }: Powers): Grant[] {
  const grants = [...DIAGNOSE, ...may('create', '', 'events'), ...actions.flatMap((action) => TRAITS[action].rights)];
  return maxMode === 'enforce' ? grants : grants.filter(isRead);
}

/** One rule for each API group and set of verbs. */
function toRules(grants: readonly Grant[]): PolicyRule[] {
  const rules = new Map<string, PolicyRule>();
  for (const { group, resource } of grants) {
    const same = grants.filter((other) => other.group === group && other.resource === resource);
    const verbs = [...new Set(same.map(({ verb }) => verb))].sort();
    const key = `${group} ${verbs.join()}`;
    const resources = [...new Set([...(rules.get(key)?.resources ?? []), resource])].sort();
    rules.set(key, { apiGroups: [group], resources, verbs });
  }
  return [...rules].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rule]) => rule);
}

export const exporterRules = (): PolicyRule[] => toRules(WATCH);
export const sweepRules = (): PolicyRule[] => toRules(LIST);
export const remediateRules = (powers: Powers): PolicyRule[] => toRules(engineGrants(powers));

export const isNamespacedWrite = (grant: Grant): boolean => !isRead(grant) && grant.resource !== 'nodes';

/** In two parts, so that the second can be bound in some namespaces only. */
export type ScopedRules = Record<'everywhere' | 'namespaced', PolicyRule[]>;

const byScope = (grants: readonly Grant[]): ScopedRules => ({
  everywhere: toRules(grants.filter((grant) => !isNamespacedWrite(grant))),
  namespaced: toRules(grants.filter(isNamespacedWrite)),
});

export function remediateRulesByScope(powers: Powers): ScopedRules {
  return byScope(engineGrants(powers));
}

/** What one action adds to a dry run. */
export function writeRulesOf(action: ActionName): ScopedRules {
  return byScope(engineGrants({ maxMode: 'enforce', actions: [action] }).filter((grant) => !isRead(grant)));
}

/** `podmedic run` is the watcher and the engine in one. Of the actions that its policies use, only some may enforce. */
export const runRules = (used: readonly ActionName[], enforced: readonly ActionName[]): PolicyRule[] =>
  toRules([
    ...WATCH,
    ...engineGrants({ maxMode: 'dry-run', actions: used }),
    ...(enforced.length > 0 ? engineGrants({ maxMode: 'enforce', actions: enforced }) : []),
  ]);

/** What a function must be able to do, and the writes that it must not, for `doctor` to ask the cluster about. */
export function expectedGrants(caller: ClusterCaller, powers: Powers): { granted: Grant[]; withheld: Grant[] } {
  const unique = (grants: readonly Grant[]): Grant[] => [
    ...new Map(grants.map((it) => [describeGrant(it), it])).values(),
  ];
  const granted = unique(caller === 'sweep' ? LIST : engineGrants(powers));
  const names = new Set(granted.map(describeGrant));
  const writes =
    caller === 'sweep'
      ? []
      : unique(ACTIONS.flatMap((action) => TRAITS[action].rights)).filter((grant) => !isRead(grant));
  return { granted, withheld: writes.filter((grant) => !names.has(describeGrant(grant))) };
}
