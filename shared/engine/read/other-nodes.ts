// The patients of a bad node, and where else they could run.
import { isOpenTo, isWantedBy } from '../../diagnosis/placement/node-fit.ts';
import { volumeReach } from '../../diagnosis/placement/placement.ts';
import type { Surroundings } from '../../diagnosis/surroundings.ts';
import { podOfTemplate } from '../../diagnosis/template-fix.ts';
import type { Scope } from '../../model/incident.ts';
import { conditionOf, refOf } from '../../model/kubernetes/meta.ts';
import type { KubeNode } from '../../model/kubernetes/node.ts';
import { parseQuantity } from '../../model/kubernetes/quantity.ts';
import { requestOf } from '../../model/kubernetes/requests.ts';
import { mayIsolate } from '../../model/policy.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { isQuarantined } from '../../model/quarantine.ts';
import { type DuePatient, type NodePool, isDue, type Patient } from '../../model/view.ts';

/** A DaemonSet's pod belongs to its node, and a static pod too. */
export const isNodesVictim = (patient: Patient): patient is DuePatient =>
  isDue(patient) &&
  patient.diagnosis.subcause === 'bad-node' &&
  mayIsolate(patient.policy) &&
  !['DaemonSet', 'Node'].includes(patient.owners[0]?.ref.kind ?? '');

async function hasAnotherNode(
  { pod, owners }: Patient,
  nodes: readonly KubeNode[],
  around: Surroundings,
): Promise<boolean> {
  if (!pod || podOfTemplate(owners[0]?.object)?.spec?.nodeName !== undefined) return false;
  const others = nodes.filter(
    (node) =>
      node.metadata.name !== pod.spec?.nodeName &&
      !isQuarantined(node) &&
      conditionOf(node, 'Ready')?.status === 'True',
  );
  const hasClaims = pod.spec?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  const reachable = (hasClaims ? (await volumeReach(pod, others, around))?.near : undefined) ?? others;
  const isLargeEnough = ({ status }: KubeNode): boolean =>
    ['cpu', 'memory'].every(
      (resource) => requestOf(pod, resource) <= (parseQuantity(status?.allocatable?.[resource]) ?? Infinity),
    );
  return reachable.some((node) => isWantedBy(pod, node) && isOpenTo(pod, node) && isLargeEnough(node));
}

/** Reads nothing unless one of them is such a patient. The Nodes are read afresh, as their taints decide. */
export async function readNodePool(
  api: ClusterReader,
  around: Surroundings,
  patients: readonly Patient[],
): Promise<NodePool | undefined> {
  const victims = patients.filter(isNodesVictim);
  if (victims.length === 0) return undefined;
  const nodes = await api.list('Node', {});
  const stranded = new Set<string>();
  for (const victim of victims) if (!(await hasAnotherNode(victim, nodes, around))) stranded.add(victim.ref.uid);
  return { nodes, stranded };
}

/** The Nodes whose own pass must look at these patients. */
export function nodesToRefer(
  patients: readonly Patient[],
  pool: NodePool | undefined,
): { group: Scope; patient: Patient }[] {
  return patients.filter(isNodesVictim).flatMap((patient) => {
    const node = pool?.nodes.find(({ metadata }) => metadata.name === patient.pod?.spec?.nodeName);
    return node && !isQuarantined(node) ? [{ group: refOf(node), patient }] : [];
  });
}
