// The scheduler's first filters, which go by a node's labels and taints alone.
import type { KubeNode, Taint } from '../../model/kubernetes/node.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { admitsNode, meets, type Requirement, requirementsOf } from '../../model/kubernetes/selector.ts';
import { isControlPlane } from './obstacles.ts';

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export const selectorOf = ({ spec }: Pod): Requirement[] => requirementsOf({ matchLabels: spec?.nodeSelector });

export const affinityOf = ({ spec }: Pod): Parameters<typeof admitsNode>[0] =>
  spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;

export const hasLabels = ({ metadata }: KubeNode, requirements: readonly Requirement[]): boolean =>
  requirements.every((one) => meets(metadata.labels ?? {}, one));

export const isWantedBy = (pod: Pod, node: KubeNode): boolean =>
  hasLabels(node, selectorOf(pod)) && admitsNode(affinityOf(pod), node.metadata);

const tolerates = ({ spec }: Pod, taint: Taint): boolean =>
  (spec?.tolerations ?? []).some(
    ({ key = '', operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (key === '' || key === taint.key) &&
      (operator === 'Exists' || value === (taint.value ?? '')),
  );

/** A cordon is left out. */
export const taintsAgainst = (pod: Pod, { spec }: KubeNode): Taint[] =>
  (spec?.taints ?? []).filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && taint.key !== CORDON.key && !tolerates(pod, taint),
  );

export const isCordonedFor = (pod: Pod, { spec }: KubeNode): boolean =>
  spec?.unschedulable === true && !tolerates(pod, CORDON);

export const isOpenTo = (pod: Pod, node: KubeNode): boolean =>
  !isCordonedFor(pod, node) && taintsAgainst(pod, node).length === 0;

export const runsControlPlane = ({ metadata: { labels = {} } }: KubeNode): boolean =>
  labels['kubernetes.io/role'] === 'master' || Object.keys(labels).some(isControlPlane);
