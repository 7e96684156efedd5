// A pod that no node's labels and taints let in. The scheduler stops at a node's first fault and looks at taints before
// labels, so it also counts tainted nodes that the pod never wanted. Only the Nodes themselves tell which is the reason.
import { listedUpTo } from '../../model/input/wording.ts';
import type { KubeNode, Taint } from '../../model/kubernetes/node.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { describeRequirement, type Requirement } from '../../model/kubernetes/selector.ts';
import type { Refinement } from '../rule.ts';
import {
  affinityOf,
  hasLabels,
  isCordonedFor,
  isOpenTo,
  isWantedBy,
  runsControlPlane,
  selectorOf,
  taintsAgainst,
} from './node-fit.ts';
import type { Obstacles } from './obstacles.ts';

const MOST_NAMED = 3;

const few = (names: readonly string[], word: 'and' | 'or' = 'and'): string => listedUpTo(MOST_NAMED, names, word);

const blaming = (node: KubeNode | undefined, field: string): Refinement['blame'] =>
  node && { kind: 'Node', namespace: null, name: node.metadata.name, field };

function cordoned(nodes: readonly KubeNode[]): Refinement {
  const names = nodes.map(({ metadata }) => metadata.name);
  return {
    subcause: 'cordoned',
    summary: 'the nodes that it could have are cordoned',
    blame: blaming(nodes[0], 'unschedulable'),
    advice: `Uncordon ${names.length > 0 ? few(names, 'or') : 'a node'} once the work on it is done, or add a node.`,
    isBlocked: true,
  };
}

/** Kubernetes and autoscalers set these for the state that a node is in, and take them away again. */
const PASSING_TAINT =
  /^(?:node\.(?:cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/(?:disrupt|unregistered)|ToBeDeleted)|not-ready$/;

function tainted(taint: Taint | undefined, node?: KubeNode): Refinement {
  const found = {
    subcause: 'taint',
    summary: 'it does not tolerate the taint of the nodes that it could have',
  } as const;
  if (!taint) return { ...found, advice: "Give the pod a toleration for its nodes' taint, or remove that taint." };
  const name = `${taint.key}${taint.value ? `=${taint.value}` : ''}${taint.effect ? `:${taint.effect}` : ''}`;
  const isPassing = PASSING_TAINT.test(taint.key);
  const value = taint.value ? `value: ${taint.value}` : 'operator: Exists';
  return {
    subcause: 'taint',
    summary: `the nodes that it could have bear the taint ${name}`,
    blame: blaming(node, `taints[${taint.key}]`) ?? (isPassing ? undefined : { ownField: 'tolerations' }),
    advice: isPassing
      ? `That taint tells of the node's state. Mend ${node?.metadata.name ?? 'the node'}, or add another.`
      : `Give the pod the toleration {key: ${taint.key}, ${value}}, or remove the taint from ${node?.metadata.name ?? 'a node'}.`,
    isBlocked: isPassing,
  };
}

function mismatched(
  subcause: 'node-selector' | 'node-affinity',
  wanted: readonly Requirement[],
  nodes: readonly KubeNode[],
): Refinement {
  const field = subcause === 'node-selector' ? 'nodeSelector' : 'affinity.nodeAffinity';
  const unmet = nodes.length > 0 ? wanted.filter((one) => !nodes.some((node) => hasLabels(node, [one]))) : [];
  const [first] = unmet;
  const named = few((first ? unmet : wanted).map(describeRequirement));
  const values = [...new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[first?.key ?? ''] ?? []))];
  const instead =
    values.length > 0
      ? `The nodes have ${first?.key ?? ''}=${few(values, 'or')}. Ask for that`
      : `Change the pod's \`${field}\``;
  return {
    subcause,
    summary: named ? `no node that it may use has ${named}` : 'no node that it may use meets its node affinity',
    blame: { ownField: first && subcause === 'node-selector' ? `${field}[${first.key}]` : field },
    advice: `${instead}, or label a node ${named ? `with ${named}` : 'to meet it'}.`,
  };
}

function byOwnRules(pod: Pod, nodes: readonly KubeNode[]): Refinement {
  const [selector, affinity] = [selectorOf(pod), affinityOf(pod)];
  const terms = affinity?.nodeSelectorTerms?.[0]?.matchExpressions ?? [];
  // Nearly every chart asks for Linux, and nearly every node has it.
  const isPicky = selector.some(({ key }) => !/^(?:beta\.)?kubernetes\.io\/os$/.test(key));
  const isSelectorMet = nodes.length > 0 ? nodes.some((node) => hasLabels(node, selector)) : !isPicky;
  if (isSelectorMet) return mismatched('node-affinity', terms, nodes);
  if (nodes.length === 0 && affinity) return { summary: 'no node meets both its node selector and its node affinity' };
  return mismatched('node-selector', selector, nodes);
}

function byMessage(pod: Pod, { counts, taints }: Obstacles): Refinement {
  const { selector = 0, taint = 0, cordoned: closed = 0 } = counts;
  const isWanted = ({ key, value }: Taint): boolean =>
    selectorOf(pod).some((one) => one.key === key || one.values?.includes(value ?? ''));
  if (taints.some(isWanted)) return tainted(taints.find(isWanted));
  if (selector === 0) return closed >= taint ? cordoned([]) : tainted(taints[0]);
  if (selector > taint + closed) return byOwnRules(pod, []);
  return { summary: 'every node is cordoned, tainted or outside its node selector' };
}

export function barrier(pod: Pod, obstacles: Obstacles, nodes: readonly KubeNode[]): Refinement {
  const wanted = nodes.filter((node) => isWantedBy(pod, node));
  const hasAll = nodes.length > 0 && nodes.length >= (obstacles.nodes ?? Infinity);
  if (wanted.length === 0) return hasAll ? byOwnRules(pod, nodes) : byMessage(pod, obstacles);

  const workers = wanted.filter((node) => !runsControlPlane(node));
  const shut = (workers.length > 0 ? workers : wanted).filter((node) => !isOpenTo(pod, node));
  const onlyCordoned = shut.filter((node) => isCordonedFor(pod, node) && taintsAgainst(pod, node).length === 0);
  // `kubectl describe` leaves out a pod's affinity. It shows in that an open node is said not to match.
  const hasUnseenAffinity = obstacles.counts.selector && !affinityOf(pod) && wanted.some((node) => isOpenTo(pod, node));
  if (hasUnseenAffinity && shut.length === 0) return mismatched('node-affinity', [], []);
  if (hasUnseenAffinity) return { summary: 'its node affinity rules out every node that is not cordoned or tainted' };
  if (onlyCordoned.length > 0 && obstacles.counts.cordoned) return cordoned(onlyCordoned);
  const [node] = shut;
  const [taint] = node ? taintsAgainst(pod, node) : [];
  return taint ? tainted(taint, node) : byMessage(pod, obstacles);
}
