// A pod for which no node has room.
import type { KubeNode } from '../../model/kubernetes/node.ts';
import { isFinished, type Pod } from '../../model/kubernetes/pod.ts';
import { formatQuantity, parseQuantity } from '../../model/kubernetes/quantity.ts';
import { amountRequested, requestOf } from '../../model/kubernetes/requests.ts';
import { fieldOf } from '../blame.ts';
import { line, type Refinement } from '../rule.ts';
import type { Surroundings } from '../surroundings.ts';

/** Each costs a list of its pods. */
const MOST_NODES_MEASURED = 3;

const sizeOf = ({ status }: KubeNode, resource: string): number => parseQuantity(status?.allocatable?.[resource]) ?? 0;

export function shortOf(pod: Pod, resource: string): Refinement {
  const [greediest] = (pod.spec?.containers ?? []).toSorted(
    (a, b) => amountRequested(b, resource) - amountRequested(a, resource),
  );
  const asked = formatQuantity(requestOf(pod, resource), resource);
  return {
    subcause: resource === 'cpu' || resource === 'memory' ? resource : 'other-resource',
    summary: `no node that it may use has ${asked === '0' ? 'enough' : `${asked} of`} ${resource} left`,
    blame: greediest && { ownField: fieldOf({ role: 'main', name: greediest.name }, `resources.requests.${resource}`) },
    advice: `Add a node with that much ${resource}, or have the pod ask for less.`,
    isBlocked: true,
  };
}

async function roomOn(node: KubeNode, resource: string, around: Surroundings): Promise<number> {
  const told = parseQuantity(node.status?.requested?.[resource]);
  if (told !== undefined) return sizeOf(node, resource) - told;
  const pods = (await around.list('Pod', { fieldSelector: `spec.nodeName=${node.metadata.name}` })) ?? [];
  return pods.reduce((left, pod) => left - (isFinished(pod) ? 0 : requestOf(pod, resource)), sizeOf(node, resource));
}

/** `nodes` are those that the pod may use. */
export async function measureRoom(
  pod: Pod,
  resource: string,
  nodes: readonly KubeNode[],
  around: Surroundings,
): Promise<Refinement> {
  const largestFirst = nodes
    .filter(({ status }) => status?.allocatable)
    .sort((a, b) => sizeOf(b, resource) - sizeOf(a, resource));
  const [largest] = largestFirst;
  if (!largest) return {};
  const [asked, size] = [requestOf(pod, resource), sizeOf(largest, resource)];
  const format = (amount: number): string => formatQuantity(Math.max(0, amount), resource);
  if (size === 0)
    return {
      advice: `No node that it may use offers ${resource}. Add one that does, and see that its device plugin runs.`,
    };

  const rooms = await Promise.all(
    largestFirst
      .slice(0, MOST_NODES_MEASURED)
      .map(async (node) => ({ node, left: await roomOn(node, resource, around) })),
  );
  const [best] = rooms.sort((a, b) => b.left - a.left);
  // Saved input can lack most of a node's pods.
  if (!best || best.left >= asked) return {};
  const { name } = best.node.metadata;
  const tooLarge = asked > size ? `It asks for more than the ${format(size)} of the largest node. ` : '';
  return {
    evidence: [
      line('node', `${name} has ${format(best.left)} of its ${format(sizeOf(best.node, resource))} ${resource} left`),
    ],
    advice: `${tooLarge}Add a node with ${format(asked)} of ${resource} to spare${best.left > 0 ? `, or ask for at most ${format(best.left)}, which fits on ${name}` : ''}.`,
  };
}
