// A node that is Ready, or was just now, and breaks the pods that it is given.
import type { Cause, Diagnosis } from '../model/diagnosis.ts';
import { ownerOf } from '../model/kubernetes/meta.ts';
import { isActive, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { isQuarantined } from '../model/quarantine.ts';
import { MINUTE } from '../model/time.ts';
import { registryOf } from './blame.ts';
import { containersOf, timeOf } from './containers.ts';
import { diagnosePod } from './diagnose.ts';
import { line, type Refinement } from './rule.ts';
import type { Surroundings } from './surroundings.ts';
import { podTroubles } from './trouble.ts';

const PULLS: readonly Cause[] = ['image-registry-unreachable', 'image-certificate'];
const USUALLY_THE_NODES: readonly Cause[] = ['sandbox-failed', 'no-pod-ip', 'disk-full', ...PULLS];
/** Each costs a list of its Events. */
const MOST_PODS_ASKED = 5;
const JUST_BEFORE = 5 * MINUTE;

/** A program that finds a disk full is most often writing to a volume of its own. */
export const isNodeSide = ({ cause, isNodeSide: said, evidence }: Diagnosis): boolean =>
  said ?? (USUALLY_THE_NODES.includes(cause) && !evidence.some(({ source }) => source === 'log'));

/** The ReplicaSets of a Deployment, and the Jobs of a CronJob, differ only in their last word. */
function workloadOf(pod: Pod): string {
  const { kind, name } = ownerOf(pod) ?? { kind: 'Pod', name: pod.metadata.name };
  const hash = pod.metadata.labels?.['pod-template-hash'];
  const stem = hash === undefined ? name.replace(/-\d{8,}$/, '') : name.replace(`-${hash}`, '');
  return `${pod.metadata.namespace}/${kind}/${stem}`;
}

/** One pod for each workload among these that fails on the node's side. */
async function failingAmong(pods: readonly Pod[], around: Surroundings, now: number): Promise<Pod[]> {
  const cannotStart = (pod: Pod): boolean =>
    podTroubles(pod, now).some(({ symptom }) => symptom !== 'crash-loop' && symptom !== 'failed');
  const suspects = [...new Map(pods.filter(cannotStart).map((pod) => [workloadOf(pod), pod])).values()];
  const asked = suspects.slice(0, MOST_PODS_ASKED).map(async (pod) => {
    const events = await around.eventsOf(pod);
    return diagnosePod({ pod, events, logs: [], notes: [] }, now).some(isNodeSide) ? pod : [];
  });
  return (await Promise.all(asked)).flat();
}

const registriesOf = (pod: Pod): string[] => containersOf(pod).map(({ spec }) => registryOf(spec.image ?? ''));

/** Old pods go on running through an outage of a registry or of storage, so there only a fresh start shows anything. */
function showsItsNodeWell(other: Pod, pod: Pod, { cause, since }: Diagnosis): boolean {
  if (!isActive(other) || !isReady(other)) return false;
  const isFresh = (timeOf(other.status?.startTime) ?? 0) >= since - JUST_BEFORE;
  if (PULLS.includes(cause))
    return isFresh && registriesOf(other).some((registry) => registriesOf(pod).includes(registry));
  return isFresh || cause !== 'volume-unavailable';
}

const blaming = (node: string, shown: string, todo: string): Refinement => ({
  subcause: 'bad-node',
  blame: { kind: 'Node', namespace: null, name: node, field: null },
  evidence: [line('node', shown)],
  advice: `The fault is that of the node ${node}. ${todo}, so that its replacement goes elsewhere. Then have the node replaced.`,
  step: 'node',
});

export async function badNode(
  pod: Pod,
  diagnosis: Diagnosis,
  around: Surroundings,
  now: number,
): Promise<Refinement | undefined> {
  const [node, { namespace }] = [pod.spec?.nodeName, pod.metadata];
  if (!node || !isNodeSide(diagnosis)) return undefined;
  const fieldSelector = `spec.nodeName=${node}`;
  const here =
    (await around.list('Pod', { fieldSelector })) ?? (await around.list('Pod', { namespace, fieldSelector })) ?? [];
  const victims = await failingAmong(
    here.filter((other) => workloadOf(other) !== workloadOf(pod)),
    around,
    now,
  );
  // As its pods leave, too few are left to show again what has been shown.
  const named = (await around.list('Node', { fieldSelector: `metadata.name=${node}` })) ?? [];
  if (isQuarantined(named.find(({ metadata }) => metadata.name === node))) {
    return blaming(node, `${node} is in quarantine, for pods that failed on it`, 'Delete this pod');
  }
  if (victims.length === 0) return undefined;

  const namespaces = new Set([namespace, ...victims.map(({ metadata }) => metadata.namespace)]);
  const lists = await Promise.all(
    [...namespaces].map(async (within) => (await around.list('Pod', { namespace: within })) ?? []),
  );
  const elsewhere = lists.flat().filter(({ spec }) => spec?.nodeName && spec.nodeName !== node);
  const failing = await failingAmong(elsewhere, around, now);
  const isOnFailingNode = ({ spec }: Pod): boolean => failing.some((one) => one.spec?.nodeName === spec?.nodeName);
  const witnesses = elsewhere.filter((other) => showsItsNodeWell(other, pod, diagnosis) && !isOnFailingNode(other));
  // Where other nodes fail too, only a pod that has started since shows that some node does not.
  const witness = witnesses.find(
    ({ status }) => failing.length === 0 || (timeOf(status?.startTime) ?? 0) >= diagnosis.since,
  );
  if (!witness) return undefined;
  const shown = `Pods of ${victims.length + 1} workloads fail on ${node}, while ${witness.spec?.nodeName ?? ''} runs its pods well`;
  return blaming(node, shown, 'Cordon it and delete this pod');
}
