// Decides when a workload's incidents open, reopen and resolve.
import { isServing } from '../../diagnosis/impact.ts';
import { culpritOf } from '../../model/culprit.ts';
import { isOptIn } from '../../model/diagnosis.ts';
import type { Incident } from '../../model/incident.ts';
import { type DuePatient, isDue, isMemberOf, isTroubled } from '../../model/view.ts';
import { effectiveMode } from '../../policy/mode.ts';
import { onlyNotifies } from '../decide/ladder.ts';
import type { Round } from '../read/round.ts';
import { dropVerdicts } from './attempt-transitions.ts';
import {
  awaitNewRevision,
  type Facts,
  open,
  reopen,
  resolve,
  retireCommand,
  updateFacts,
  updateHealth,
} from './incident-transitions.ts';
import { ATTEMPT_TIMES_OUT, judgeAttempts, RELAPSE_WINDOW } from './judge-attempts.ts';
import { podsCommand } from './pods-command.ts';
import { isReplaced, resolutionOf } from './resolution.ts';

/** An unresolved incident with its due patients, the one that speaks for it first. */
export interface Case {
  readonly incident: Incident;
  readonly due: readonly DuePatient[];
}

function factsOf({ diagnosis, policy }: DuePatient, { policies, cluster, view }: Round): Facts {
  const { symptom, cause, subcause = null, remedy, fix = null, container, summary, advice, command } = diagnosis;
  const lines = diagnosis.evidence.filter(({ source }) => source !== 'log' || policy.logs === 'notices');
  const mode = effectiveMode(policies, policy, cluster.maxMode);
  const culprit = culpritOf(diagnosis.blame, view.scope);
  return {
    symptom,
    cause,
    subcause,
    culprit,
    remedy,
    fix,
    container,
    summary,
    advice,
    command,
    policy: policy.name,
    mode,
    lines,
  };
}

function openFor(patient: DuePatient, round: Round): Incident {
  const { cluster, view, health, triggers } = round;
  const about = { cluster: cluster.name, scope: view.scope, health, trigger: triggers.get(patient.revision)?.trigger };
  const incident = open(round, about, patient, factsOf(patient, round));
  round.state.incidents.push(incident);
  return incident;
}

/** Events expire and logs rotate. That the evidence is gone does not make the cause that it showed wrong. */
function factsAfter(incident: Incident, speaker: DuePatient, round: Round): Facts {
  const latest = factsOf(speaker, round);
  const isSameTrouble = latest.symptom === incident.symptom && latest.policy === incident.policy;
  if (latest.cause !== 'unknown' || incident.cause === 'unknown' || !isSameTrouble) return latest;
  const { cause, subcause, culprit, remedy, fix, container, summary, advice, command } = incident;
  const lines = incident.lines.filter(({ source }) => source !== 'log' || speaker.policy.logs === 'notices');
  return { ...latest, cause, subcause, culprit, remedy, fix, container, summary, advice, command, lines };
}

function lastGoodServes({ change, revisions }: Incident, { view, everyMember, now }: Round): boolean {
  if (!change?.lastGoodServes) return false;
  const hash = view.revisions.find(({ number }) => number === change.lastGood)?.hash;
  // Where the history is not read, any pod that the incident is not about stands for it.
  const isOfIt = (revision: string): boolean => (hash === undefined ? revision !== revisions[0] : revision === hash);
  return everyMember.some(({ pod, revision }) => pod && isOfIt(revision) && isServing(pod, now));
}

function update({ incident, due }: Case, round: Round): void {
  updateHealth(round, incident, round.health, lastGoodServes(incident, round));
  const [speaker] = due;
  const troubled = round.view.members.filter((member) => isMemberOf(incident, member) && isTroubled(member));
  const names = [...new Set([...troubled, ...due].map(({ ref }) => ref.name))];
  if (speaker) updateFacts(round, incident, factsAfter(incident, speaker, round), names);
  retireCommand(incident, (name) => !round.everyMember.some(({ ref }) => ref.name === name), podsCommand(round));
}

function followNewRevision(incident: Incident, round: Round): void {
  // Until an attempt times out, a stuck rollout may yet make a pod of the old revision, by which it is judged.
  const timedOut = incident.attempts.filter(({ startedAt }) => round.now - Date.parse(startedAt) >= ATTEMPT_TIMES_OUT);
  dropVerdicts(timedOut, round.now);
  awaitNewRevision(round, incident);
}

export const mayReopen = ({ resolvedAt }: Incident, now: number): boolean =>
  resolvedAt === undefined || now - Date.parse(resolvedAt) < RELAPSE_WINDOW;

/** The patient that speaks for an incident comes first: one that can be acted on, and that keeps the present cause. */
function speakerFirst(due: readonly DuePatient[], incident: Incident | undefined): DuePatient[] {
  const weight = ({ ignoredBy, policy, diagnosis }: DuePatient): number =>
    (ignoredBy === undefined ? 0 : 16) +
    (onlyNotifies(policy) ? 8 : 0) +
    (diagnosis.symptom === 'failed' || isOptIn(diagnosis) ? 4 : 0) +
    (diagnosis.cause === 'unknown' ? 2 : 0) +
    (diagnosis.cause === incident?.cause ? 0 : 1);
  return due.toSorted((a, b) => weight(a) - weight(b));
}

/** Brings the incidents up to date with the round, and returns those that are not resolved. */
export function advanceIncidents(round: Round): Case[] {
  const { state, now } = round;
  const dueIn = new Map<Incident, DuePatient[]>();
  const relapsed = new Set<Incident>();
  for (const patient of speakerFirst(round.patients.filter(isDue), undefined)) {
    const candidates = state.incidents.filter((known) => isMemberOf(known, patient) && mayReopen(known, now));
    const incident =
      candidates.findLast(({ status }) => status !== 'resolved') ?? candidates.at(-1) ?? openFor(patient, round);
    if (incident.status === 'resolved') {
      reopen(round, incident, patient.diagnosis, round.triggers.get(patient.revision)?.trigger);
      relapsed.add(incident);
    }
    dueIn.set(incident, [...(dueIn.get(incident) ?? []), patient]);
  }

  return state.incidents
    .filter(({ status }) => status !== 'resolved')
    .flatMap((incident) => {
      const current = { incident, due: speakerFirst(dueIn.get(incident) ?? [], incident) };
      update(current, round);
      if (isReplaced(incident, round)) followNewRevision(incident, round);
      judgeAttempts(round, incident, relapsed.has(incident));
      const resolution = resolutionOf(incident, round);
      if (resolution) resolve(round, incident, resolution);
      return resolution ? [] : [current];
    });
}
