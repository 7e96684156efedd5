// A false signal must not take a cluster's nodes away.
import type { Budget } from '../model/budget.ts';
import type { Scope } from '../model/incident.ts';
import { isNodeScope, isQuarantined } from '../model/quarantine.ts';
import { MINUTE } from '../model/time.ts';
import { readOverrides } from '../policy/overrides.ts';
import type { Guard, GuardInput } from './guard.ts';
import { optedOut } from './opted-out.ts';

const LARGEST_SHARE = 1 / 5;

/** Longer than a lease, so that the taint of the last claim has either landed or never will. */
const CLAIM_SHOWS_WITHIN = 2 * MINUTE;

/** Until when another Node's claim stands in the way. */
export function otherNodeClaimedUntil({ lastNode }: Budget, { uid }: Scope, now: number): number | undefined {
  const until = lastNode && lastNode.uid !== uid ? lastNode.at + CLAIM_SHOWS_WITHIN : 0;
  return until > now ? until : undefined;
}

const taintsNode = ({ action, view }: GuardInput): boolean =>
  action.kind === 'isolate' && isNodeScope(view.scope) && !isQuarantined(view.top);

export const nodeOptedOut: Guard = (input) =>
  taintsNode(input) && input.view.top ? optedOut({ patient: readOverrides([input.view.top]) }) : undefined;

/** A cluster of fewer than ten nodes may still spare one. */
export const nodeLimit: Guard = (input) => {
  if (!taintsNode(input)) return undefined;
  const { view, step, gates, now } = input;
  const nodes = view.pool?.nodes ?? [];
  const taken = nodes.filter(isQuarantined).length;
  if (taken >= Math.min(step.maxNodes, Math.max(1, Math.floor(nodes.length * LARGEST_SHARE)))) {
    return { code: 'node-limit', reason: `${taken} of ${nodes.length} nodes are in quarantine, and no more may be` };
  }
  const until = otherNodeClaimedUntil(gates.budget, view.scope, now);
  return until === undefined
    ? undefined
    : { code: 'node-limit', reason: 'another node has just been put in quarantine', until };
};

export const lastNode: Guard = (input) => {
  const { view, step, patient } = input;
  const affected = taintsNode(input) ? view.members : step.partOf ? [patient] : [];
  const stranded = affected.find(({ ref }) => view.pool?.stranded.has(ref.uid) ?? true);
  return stranded && { code: 'last-node', reason: `no other node is known that could run ${stranded.ref.name}` };
};

/** Until the taint is there, the replacement could land on the same node. */
export const awaitingQuarantine: Guard = ({ step, patient, view }) => {
  const name = patient.pod?.spec?.nodeName ?? '';
  const node = view.pool?.nodes.find(({ metadata }) => metadata.name === name);
  return step.partOf && !isQuarantined(node)
    ? {
        code: 'awaiting-quarantine',
        reason: `${patient.ref.name} is replaced once ${name} is in quarantine; see the incident of Node/${name}`,
      }
    : undefined;
};
