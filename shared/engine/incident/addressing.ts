// Whom a notice is for, and what the workload says of where to look.
import { deployedBy } from '../../diagnosis/deployed-by.ts';
import { ANNOTATIONS } from '../../model/annotations.ts';
import { OWNERS_CHOICE, THE_DEFAULTS } from '../../model/destination.ts';
import type { Incident } from '../../model/incident.ts';
import { templateOf } from '../../model/kubernetes/controller.ts';
import type { IncidentNotice } from '../../model/notice.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { isMemberOf } from '../../model/view.ts';
import { safeLine } from '../../redaction/text.ts';
import { annotatedChainOf } from '../read/annotated-owners.ts';
import type { Round } from '../read/round.ts';
import { markDestinations } from './told-transitions.ts';

const MOST_PICKED = 10;
const MOST_REMEMBERED = 120;

/** The nearest wins: a pod of the incident, its owners, the namespace. */
function annotationOf(key: string, incident: Incident, { view, everyMember }: Round): string | undefined {
  const member = everyMember.find((one) => isMemberOf(incident, one)) ?? everyMember[0];
  const ofTemplate = view.top && templateOf(view.top);
  const chain = isNodeScope(view.scope)
    ? [view.top]
    : [...(member ? annotatedChainOf(member) : [ofTemplate]), view.top, view.namespace];
  return chain.map((object) => object?.metadata?.annotations?.[key]).find((value) => value !== undefined);
}

function picked(incident: Incident, round: Round): string[] {
  const names = annotationOf(ANNOTATIONS.notify, incident, round)?.split(',') ?? [];
  const owners = names.flatMap((name) => name.trim().slice(0, 63) || []).slice(0, MOST_PICKED);
  const chosen = round.policies.policies.find(({ name }) => name === incident.policy)?.notify ?? [];
  const all = chosen.length > 0 ? chosen : [OWNERS_CHOICE];
  return all.flatMap((name) => (name !== OWNERS_CHOICE ? name : owners.length > 0 ? owners : THE_DEFAULTS));
}

/** Whoever has heard of an incident hears of its end, also when its policy or its annotations are gone by then. */
export function destinationsOf(incident: Incident, round: Round): string[] {
  const earlier = incident.told.destinations ?? [];
  const now = round.view.deleted && earlier.length > 0 ? earlier : picked(incident, round);
  const ever = [...new Set([...earlier, ...now])].slice(-MOST_REMEMBERED);
  markDestinations(incident, ever);
  const names = incident.status === 'resolved' ? ever : [...new Set(now)];
  return names.every((name) => name === THE_DEFAULTS) ? [] : names;
}

export function leadsOf(incident: Incident, round: Round): Pick<IncidentNotice, 'application' | 'runbook'> {
  const runbook = annotationOf(ANNOTATIONS.runbook, incident, round);
  const manager = round.view.top && deployedBy(round.view.top);
  return {
    ...(runbook !== undefined && { runbook: safeLine(runbook, 1000) }),
    ...(manager?.kind === 'Argo CD application' && { application: manager.name }),
  };
}
