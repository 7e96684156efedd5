// What keeps a pod off the nodes that it could otherwise have. Each summary completes "The pod cannot be scheduled: ".
import { listed } from '../../model/input/wording.ts';
import type { KubeNode } from '../../model/kubernetes/node.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { admitsNode, describeRequirement } from '../../model/kubernetes/selector.ts';
import { happeningsOf } from '../events.ts';
import { line, type Refinement } from '../rule.ts';
import type { Surroundings } from '../surroundings.ts';
import { barrier } from './barriers.ts';
import { claimsOf, whyUnbound } from './claims.ts';
import { isOpenTo, isWantedBy } from './node-fit.ts';
import { type Obstacle, type Obstacles, obstaclesIn } from './obstacles.ts';
import { measureRoom, shortOf } from './room.ts';

/** In a larger cluster, the scheduler's message has to do. */
const MOST_NODES_LISTED = 500;

function claimMissing({ metadata: { namespace } }: Pod, message: string): Refinement {
  const [, name = '', state] =
    /persistentvolumeclaim \\?"([^"\\]{1,253})\\?" (not found|is being deleted)?/i.exec(message) ?? [];
  const found = {
    subcause: 'claim-missing',
    blame: { kind: 'PersistentVolumeClaim', namespace, name, field: null },
    isBlocked: true,
    step: 'volumes',
  } as const;
  if (state === undefined)
    return {
      ...found,
      summary: `the volume of its claim ${name} is gone`,
      advice: 'Restore that volume, or make the claim again.',
    };
  const isGoing = state !== 'not found';
  return {
    ...found,
    summary: `its claim ${name} ${isGoing ? 'is being deleted' : 'does not exist'}`,
    advice: `Create the claim ${name}${isGoing ? ' again once it is gone' : ', or correct `claimName`'}.`,
  };
}

function hostPort({ spec }: Pod): Refinement {
  const ports = (spec?.containers ?? []).flatMap(({ ports = [] }) =>
    ports.flatMap(({ hostPort }) => (hostPort ? String(hostPort) : [])),
  );
  return {
    summary: `its host port ${listed(ports.slice(0, 5))} is taken on every node that fits`.replace('  ', ' '),
    blame: { ownField: 'ports.hostPort' },
    advice: 'Drop the `hostPort`, or run no more replicas than there are nodes, counting those of a rolling update.',
  };
}

function spread({ spec }: Pod, message: string): Refinement {
  const key =
    spec?.topologySpreadConstraints?.find(({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway')
      ?.topologyKey ?? 'its topology key';
  const mend = message.includes('missing required label')
    ? `Label the nodes with ${key}`
    : `Add a node with another value of ${key}`;
  return {
    summary: `its spread over ${key} leaves no node`,
    blame: { ownField: 'topologySpreadConstraints' },
    advice: `${mend}, or set \`whenUnsatisfiable: ScheduleAnyway\`.`,
  };
}

function podAffinity(_: Pod, message: string): Refinement {
  if (message.includes('existing pods anti-affinity') && !message.includes('match pod a')) {
    return {
      summary: "other pods' anti-affinity keeps it off every node that fits",
      advice: 'Add a node, or make their rule a preference.',
    };
  }
  const isApart = message.includes('anti-affinity');
  return {
    summary: isApart
      ? 'every node that fits has a pod that it must keep away from'
      : 'no node that fits has a pod that it must run beside',
    blame: { ownField: `affinity.${isApart ? 'podAntiAffinity' : 'podAffinity'}` },
    advice: `${isApart ? 'Add a node, run fewer replicas' : 'Start the pod that it follows'}, or make the rule a preference.`,
  };
}

type Explain = (pod: Pod, message: string) => Refinement;
const named =
  (subcause: Refinement['subcause'], explain: Explain): Explain =>
  (pod, message) => ({ subcause, ...explain(pod, message) });
const blocked =
  (subcause: Refinement['subcause'], summary: string, advice: string, step?: Refinement['step']): Explain =>
  () => ({ subcause, summary, advice, step, isBlocked: true });

/** These rule out nodes that have room, and that no label or taint keeps it from. */
const OF_VOLUMES: readonly (readonly [Obstacle, Explain])[] = [
  ['claim-missing', claimMissing],
  ['claim-unbound', blocked(undefined, 'one of its claims is not bound', "Read that claim's Events.", 'claims')],
  [
    'no-storage',
    blocked(
      'claim-size',
      'no node has the storage that its claim asks for',
      'Add storage to a node, or make the claim again, smaller.',
      'claims',
    ),
  ],
  [
    'volume-in-use',
    blocked(
      'volume-taken',
      'another pod uses a volume that only one pod may',
      'Stop that pod. A Deployment with such a volume needs `strategy: Recreate`.',
      'claims',
    ),
  ],
  [
    'volume-zone',
    blocked(
      'volume-zone',
      'no node with room is in the zone of its volume',
      "Add a node in the volume's zone.",
      'volumes',
    ),
  ],
];

const OF_OTHER_PODS: readonly (readonly [Obstacle, Explain])[] = [
  [
    'too-many-pods',
    blocked(
      'too-many-pods',
      'every node that it may use runs as many pods as it can',
      'Add a node. With the VPC CNI, prefix delegation raises the number of pods that a node takes.',
    ),
  ],
  ['volume-count', blocked('other-resource', 'no node that it may use can attach another volume', 'Add a node.')],
  ['host-port', named('host-port', hostPort)],
  ['pod-affinity', named('pod-affinity', podAffinity)],
  ['topology-spread', named('topology-spread', spread)],
];

const NO_NODES: Refinement = {
  summary: 'the cluster has no node for it',
  advice:
    'Add a node. On Fargate, a pod made before its profile was active stays with the default scheduler, and must be made again.',
  newPodHelps: 'maybe',
  isBlocked: true,
};

const scarceIn = ({ short: [first], counts }: Obstacles): string | undefined =>
  first && first.nodes >= (counts['too-many-pods'] ?? 0) ? first.resource : undefined;

function explain(pod: Pod, message: string, obstacles: Obstacles, nodes: readonly KubeNode[]): Refinement {
  const { counts } = obstacles;
  const firstOf = (table: typeof OF_VOLUMES): Refinement | undefined =>
    table.find(([obstacle]) => counts[obstacle])?.[1](pod, message);
  const scarce = scarceIn(obstacles);
  const found = firstOf(OF_VOLUMES) ?? (scarce === undefined ? firstOf(OF_OTHER_PODS) : shortOf(pod, scarce));
  if (found) return found;
  if (counts['no-nodes']) return NO_NODES;
  const isBarred = (counts.selector ?? counts.taint ?? counts.cordoned) !== undefined;
  if (isBarred) return { isBlocked: false, step: 'placement', ...barrier(pod, obstacles, nodes) };
  return /node-role\.kubernetes\.io/.test(message)
    ? {
        ...NO_NODES,
        subcause: 'taint',
        summary: 'the only nodes are those of the control plane',
        advice: 'Add a worker node.',
      }
    : {};
}

const whole = (found: Refinement): Refinement => ({
  ...found,
  summary: `The pod cannot be scheduled${found.summary ? `: ${found.summary}` : ''}.`,
});

/** By the scheduler's message alone. */
export const whyUnplaced = (pod: Pod, message: string): Refinement =>
  whole(explain(pod, message, obstaclesIn(message), []));

async function unboundClaim(pod: Pod, around: Surroundings): Promise<Refinement | undefined> {
  const claims = (await around.list('PersistentVolumeClaim', { namespace: pod.metadata.namespace })) ?? [];
  const waiting = claimsOf(pod).flatMap(({ name, isReadOnly }) => {
    const claim = claims.find(({ metadata, status }) => metadata.name === name && status?.phase !== 'Bound');
    return claim ? { claim, isReadOnly } : [];
  });
  if (waiting.length === 0) return undefined;
  const [volumes, classes] = await Promise.all([around.list('PersistentVolume', {}), around.list('StorageClass', {})]);
  const found = await Promise.all(
    waiting
      .slice(0, 5)
      .map(async (one) =>
        whyUnbound({ ...one, volumes, classes, events: happeningsOf(await around.eventsOf(one.claim)) }),
      ),
  );
  return found.find(({ subcause }) => subcause) ?? found[0];
}

/** A claim that a quota refuses is never made, and only whoever applied it hears why. */
async function storageQuota({ metadata: { namespace } }: Pod, around: Surroundings): Promise<Refinement> {
  const limits = ((await around.list('ResourceQuota', { namespace })) ?? []).flatMap(({ metadata, status }) =>
    Object.entries(status?.hard ?? {})
      .filter(([resource]) => /requests\.storage$|persistentvolumeclaims$/.test(resource))
      .map(
        ([resource, most]) =>
          `The quota ${metadata.name} allows ${most} of ${resource}, and ${status?.used?.[resource] ?? 0} is in use`,
      ),
  );
  return { evidence: [line('spec', limits[0])] };
}

/** The nodes that its bound volumes can be reached from, and the requirement that says so. */
export async function volumeReach(
  pod: Pod,
  nodes: readonly KubeNode[],
  around: Surroundings,
): Promise<{ near: KubeNode[]; where: string } | undefined> {
  const names = claimsOf(pod).map(({ name }) => name);
  const selectors = ((await around.list('PersistentVolume', {})) ?? [])
    .filter(
      ({ spec }) => spec?.claimRef?.namespace === pod.metadata.namespace && names.includes(spec.claimRef.name ?? ''),
    )
    .map(({ spec }) => spec?.nodeAffinity?.required)
    .filter((selector) => selector !== undefined);
  const requirement = selectors[0]?.nodeSelectorTerms?.[0]?.matchExpressions?.[0];
  const near = nodes.filter(({ metadata }) => selectors.every((selector) => admitsNode(selector, metadata)));
  return requirement && { near, where: describeRequirement(requirement) };
}

async function staleNomination(
  { status }: Pod,
  { nodes: total = Infinity }: Obstacles,
  nodes: readonly KubeNode[],
  around: Surroundings,
): Promise<Refinement | undefined> {
  const name = status?.nominatedNodeName;
  if (!name || nodes.some(({ metadata }) => metadata.name === name)) return undefined;
  if (nodes.length < total && !(await around.isNodeGone(name))) return undefined;
  return {
    subcause: 'stale-nomination',
    summary: `it is nominated to the node ${name}, which no longer exists`,
    blame: null,
    evidence: [line('status', `nominatedNodeName: ${name}`)],
    advice:
      'An autoscaler adds no node for a pod that is nominated to one. Delete the pod, and its replacement will get a node.',
  };
}

async function withSurroundings(pod: Pod, message: string, around: Surroundings): Promise<Refinement> {
  const obstacles = obstaclesIn(message);
  const { counts } = obstacles;
  const first = explain(pod, message, obstacles, []);
  if (counts['claim-missing']) return { ...first, ...(await storageQuota(pod, around)) };
  if (counts['claim-unbound']) return (await unboundClaim(pod, around)) ?? first;

  const nodes = ((obstacles.nodes ?? Infinity) <= MOST_NODES_LISTED && (await around.list('Node', {}))) || [];
  const stale = await staleNomination(pod, obstacles, nodes, around);
  if (stale) return stale;
  const reach = first.subcause === 'volume-zone' ? await volumeReach(pod, nodes, around) : undefined;
  const usable = (reach?.near ?? nodes).filter((node) => isWantedBy(pod, node) && isOpenTo(pod, node));
  const scarce = scarceIn(obstacles);
  // With a node beside its volume, what keeps the pod off that node is the reason.
  if (scarce !== undefined && (first.subcause !== 'volume-zone' || (reach && usable.length > 0))) {
    return { ...shortOf(pod, scarce), ...(await measureRoom(pod, scarce, usable, around)) };
  }
  if (reach) return { ...first, advice: `Its volume needs a node with ${reach.where}. Add one that the pod may use.` };
  return explain(pod, message, obstacles, nodes);
}

/** With the Nodes, claims and volumes that the message points to. */
export const whyUnplacedAmong = async (pod: Pod, message: string, around: Surroundings): Promise<Refinement> =>
  whole(await withSurroundings(pod, message, around));
