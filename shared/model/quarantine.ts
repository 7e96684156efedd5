import type { KubeNode, Taint } from './kubernetes/node.ts';

export const QUARANTINE: Taint = { key: 'podmedic/quarantine', effect: 'NoSchedule' };

export const isQuarantined = (node: KubeNode | undefined): boolean =>
  node?.spec?.taints?.some(({ key }) => key === QUARANTINE.key) ?? false;

/** A static pod's top owner is a Node too, but that scope lies in the pod's namespace. */
export const isNodeScope = ({ kind, namespace }: { kind: string; namespace: string }): boolean =>
  kind === 'Node' && namespace === '';
