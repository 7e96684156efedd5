// The scheduler's account of a pod: for each node, the first of its filters that ruled that node out.
import type { Taint } from '../../model/kubernetes/node.ts';

/** With the wordings of every release since 1.8. */
const WORDINGS = {
  'claim-missing': /persistentvolumeclaim \\?"[^"]{1,254}" (?:not found|is being deleted|bound to non-existent)/i,
  'claim-unbound':
    /unbound (?:immediate )?PersistentVolumeClaims|PersistentVolumeClaim is not bound|persistent volumes to bind|VolumeBind|waiting for ephemeral volume/,
  'no-storage': /not have enough free storage/,
  'volume-in-use': /ReadWriteOncePod|no available disk|NoDiskConflict/,
  'volume-zone':
    /volume node affinity conflict|no available volume zone|PersistentVolume's node affinity|NoVolumeZoneConflict/,
  'volume-count': /exceed max volume count|MaxVolumeCount/,
  'too-many-pods': /Too many pods|Insufficient pods/,
  'host-port': /free ports|PodFitsHostPorts/,
  'pod-affinity': /anti-affinity|pod affinity|MatchInterPodAffinity/,
  'topology-spread': /topology spread/,
  selector: /Pod's node affinity|match node selector|MatchNodeSelector|plugin\(s\) \[NodeAffinity\]/,
  taint: /\btaints?\b|PodToleratesNodeTaints|were not ready|had (?:disk|memory|pid) pressure/,
  cordoned: /were unschedulable|NodeUnschedulable/,
  'no-nodes': /no nodes available|eks\.amazonaws\.com\/compute-type: fargate/,
} as const;
export type Obstacle = keyof typeof WORDINGS;

export interface Obstacles {
  /** How many nodes the cluster has. */
  readonly nodes: number | undefined;
  /** How many nodes each rules out. */
  readonly counts: Readonly<Partial<Record<Obstacle, number>>>;
  /** The resources that are short, the one that is short on most nodes first. */
  readonly short: readonly { readonly resource: string; readonly nodes: number }[];
  /** Newer schedulers, such as that of 1.34.3, do not name them. */
  readonly taints: readonly Taint[];
}

export const isControlPlane = (key: string): boolean =>
  /^node-role\.kubernetes\.io\/(?:master|control-plane)$/.test(key);

export function obstaclesIn(message: string): Obstacles {
  const [filtered = ''] = message.split(/ preemption:| no new claims to deallocate/);
  const counts: Partial<Record<Obstacle, number>> = {};
  const [short, taints]: [Obstacles['short'][number][], Taint[]] = [[], []];
  for (const reason of filtered.split(/(?:available:|,|\)) (?=\d{1,5} |[A-Z])/).slice(0, 100)) {
    const nodes = Number(/^\d{1,5}(?= )|(?<= \()\d{1,5}\)?\.?$/.exec(reason)?.[0].replace(/\D/g, '') ?? 1);
    const [, key, value] = /taint \{([^:{}]{1,320}): ?([^{}]{0,63})\}/.exec(reason) ?? [];
    if (key !== undefined && isControlPlane(key)) continue;
    const resource = /Insufficient (?!pods\b)([\w./-]{0,250}\w)/.exec(reason)?.[1];
    if (resource !== undefined) short.push({ resource, nodes });
    // A taint's own words are no reason.
    const said =
      key === undefined ? reason : key === 'node.kubernetes.io/unschedulable' ? 'were unschedulable' : 'taint';
    if (key !== undefined && said === 'taint') taints.push({ key, value });
    for (const [obstacle, wording] of Object.entries(WORDINGS) as [Obstacle, RegExp][]) {
      if (wording.test(obstacle === 'no-nodes' ? reason : said)) counts[obstacle] = (counts[obstacle] ?? 0) + nodes;
    }
  }
  const total = /\b0\/(\d{1,6}) nodes/.exec(filtered)?.[1];
  return {
    nodes: total === undefined ? undefined : Number(total),
    counts,
    short: short.sort((a, b) => b.nodes - a.nodes),
    taints,
  };
}
