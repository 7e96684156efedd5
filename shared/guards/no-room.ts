// A size that the cluster would refuse, or could not place, turns a pod that crashes into no pod at all.
import * as z from 'zod';
import { chosenEdit } from '../actions/chosen-edit.ts';
import { isOpenTo, isWantedBy } from '../diagnosis/placement/node-fit.ts';
import { containerNamed } from '../diagnosis/template-fix.ts';
import { podObserved } from '../model/diagnosis.ts';
import type { ObjectOf } from '../model/kubernetes/kinds.ts';
import { listOf, text, textMap } from '../model/kubernetes/lenient.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { KubeNode } from '../model/kubernetes/node.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import { formatQuantity, parseQuantity } from '../model/kubernetes/quantity.ts';
import { amountRequested, requestOf } from '../model/kubernetes/requests.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import type { Sizing } from '../model/remedy.ts';
import type { Guard, GuardInput } from './guard.ts';

/** In bytes. */
interface Amounts {
  readonly limit: number;
  readonly request: number;
}

/** A pod's memory after an edit. */
interface Growth {
  readonly pod: Pod;
  readonly container: Amounts;
  readonly whole: Amounts;
  readonly added: Amounts;
}

const inUnits = (bytes: number): string => formatQuantity(Math.max(0, bytes), 'memory');

function growthOf(pod: Pod, name: string, { from, to, withRequest, list }: Sizing): Growth {
  const request = amountRequested((list === 'pod' ? pod.spec : containerNamed(name, pod)) ?? {}, 'memory');
  const limit = parseQuantity(from) ?? 0;
  // A request that equals its limit may be one that the template leaves out, and that follows.
  const container = { limit: to, request: withRequest || request === limit ? to : request };
  const added = { limit: to - limit, request: container.request - request };
  const limits = (pod.spec?.containers ?? []).map(({ resources }) => parseQuantity(resources?.limits?.memory) ?? 0);
  const wholeLimit = Math.max(
    to,
    limits.reduce((sum, one) => sum + one, added.limit),
  );
  return { pod, container, added, whole: { limit: wholeLimit, request: requestOf(pod, 'memory') + added.request } };
}

const rangeSchema = z.object({
  spec: z.object({ limits: listOf(z.object({ type: text, max: textMap, maxLimitRequestRatio: textMap })) }),
});

function beyondRange(range: KubeObject, growth: Growth): string | undefined {
  const name = `LimitRange/${range.metadata.name}`;
  for (const { type, max, maxLimitRequestRatio } of rangeSchema.safeParse(range).data?.spec.limits ?? []) {
    const { limit, request } = type === 'Pod' ? growth.whole : growth.container;
    if (limit > (parseQuantity(max?.memory) ?? Infinity)) return `${name} allows at most ${max?.memory ?? ''}`;
    const ratio = parseQuantity(maxLimitRequestRatio?.memory) ?? Infinity;
    if (limit / request > ratio) return `${name} allows a limit of at most ${ratio} times the request`;
  }
  return undefined;
}

/** How much more of a quota the action takes at its peak. */
function quotaNeeded({ action, view: { top } }: GuardInput, { whole, added }: Growth, part: keyof Amounts): number {
  if (action.kind === 'resize') return added[part];
  const wanted = podsWanted(top);
  if (wanted === undefined) return whole[part];
  // A rolling Deployment makes a new pod before it lets an old one go.
  const surges = top?.kind === 'Deployment' && top.spec?.strategy?.type !== 'Recreate';
  return wanted * added[part] + (surges ? whole[part] - added[part] : 0);
}

const QUOTA_KEYS = [
  ['limits.memory', 'limit'],
  ['requests.memory', 'request'],
  ['memory', 'request'],
] as const;
const scopedQuota = z.object({
  spec: z.union([z.object({ scopes: z.array(z.string()) }), z.object({ scopeSelector: z.object({}) })]),
});

/** A quota with a scope may not count this pod, and is left to refuse for itself. */
function beyondQuota(quota: ObjectOf<'ResourceQuota'>, input: GuardInput, growth: Growth): string | undefined {
  if (scopedQuota.safeParse(quota).success) return undefined;
  const { hard, used } = quota.status ?? {};
  for (const [key, part] of QUOTA_KEYS) {
    const left = (parseQuantity(hard?.[key]) ?? Infinity) - (parseQuantity(used?.[key]) ?? 0);
    const needed = quotaNeeded(input, growth, part);
    if (needed > 0 && needed > left)
      return `ResourceQuota/${quota.metadata.name} has ${inUnits(left)} of ${key} left, and it takes ${inUnits(needed)}`;
  }
  return undefined;
}

function beyondNodes(
  nodes: readonly KubeNode[],
  { action }: GuardInput,
  { pod, container, whole }: Growth,
): string | undefined {
  const isOwn = ({ metadata }: KubeNode): boolean => metadata.name === pod.spec?.nodeName;
  const usable = nodes.filter(
    (node) => isOwn(node) || (action.kind !== 'resize' && isWantedBy(pod, node) && isOpenTo(pod, node)),
  );
  const sizes = usable.flatMap(({ status }) => parseQuantity(status?.allocatable?.memory) ?? []);
  const largest = sizes.reduce((most, size) => Math.max(most, size), 0);
  return sizes.length > 0 && Math.max(container.limit, whole.request) > largest
    ? `the largest node that it may use has ${inUnits(largest)}`
    : undefined;
}

export const noRoom: Guard = (input) => {
  const [edit, bounds, pod] = [chosenEdit(input), input.view.memoryBounds, podObserved(input.patient.observation)?.pod];
  if (!edit || 'code' in edit || !edit.sizing || !bounds || !pod) return undefined;
  const growth = growthOf(pod, edit.container, edit.sizing);
  const obstacle = [
    ...bounds.limitRanges.map((range) => beyondRange(range, growth)),
    ...bounds.quotas.map((quota) => beyondQuota(quota, input, growth)),
    beyondNodes(bounds.nodes, input, growth),
  ].find((found) => found !== undefined);
  return obstacle === undefined
    ? undefined
    : { code: 'no-room', reason: `${edit.container} cannot have ${inUnits(edit.sizing.to)}: ${obstacle}` };
};
