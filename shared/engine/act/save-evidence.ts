import { podObserved } from '../../model/diagnosis.ts';
import { messageOf } from '../../model/errors.ts';
import type { Evidence } from '../../model/evidence.ts';
import { type Attempt, type Incident, isBackingOff } from '../../model/incident.ts';
import { surplusEvidence } from '../../model/kept-evidence.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { iso } from '../../model/time.ts';
import type { DuePatient, Patient } from '../../model/view.ts';
import { redactObject, redactTemplate, secretValuesOf } from '../../redaction/object.ts';
import { redactText } from '../../redaction/text.ts';
import type { Decision, Treatment } from '../decide/decision.ts';
import { compactTime, randomId } from '../ids.ts';
import { attachEvidence, withdrawAttempt } from '../incident/attempt-transitions.ts';
import { backOff, listEvidence, unlistEvidence } from '../incident/incident-transitions.ts';
import type { Case } from '../incident/open-and-resolve.ts';
import type { EngineOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { eventWithoutOutput, objectWithoutOutput } from './without-output.ts';

function gather(
  { view, patients, triggers, now }: Round,
  incident: Incident,
  patient: DuePatient,
  attempt?: Attempt,
): Evidence {
  const touched = new Set(attempt?.related.map(({ uid }) => uid));
  const isOther = ({ ref }: { ref: Patient['ref'] }): boolean => touched.has(ref.uid) && ref.uid !== patient.ref.uid;
  const witness = 'job' in patient.observation ? patient.observation.witness : undefined;
  const objects = [
    patient.object,
    ...patient.owners.map(({ object }) => object),
    view.namespace,
    isNodeScope(view.scope) ? view.top : undefined,
    ...new Set([witness?.pod, ...view.members.filter(isOther).map(({ object }) => object)]),
  ].filter((object) => object !== undefined);
  const secrets = secretValuesOf(objects);
  const redact = (log: string | undefined): string | undefined => log && redactText(log, secrets);
  const observations = [patient, ...patients.filter(isOther)].map(({ observation }) => observation);
  const { trigger, templates } = triggers.get(patient.revision) ?? {};
  const withLogs = patient.policy.logs !== 'none';
  const { symptom, cause, subcause, remedy, container, summary, since, restarts, exitCode, evidence } =
    patient.diagnosis;
  return {
    version: 1,
    incident: incident.id,
    cluster: incident.cluster,
    savedAt: iso(now),
    occasion: attempt?.action ?? 'opened',
    diagnosis: {
      symptom,
      cause,
      subcause,
      remedy,
      container,
      summary,
      since: iso(since),
      restarts,
      exitCode,
      evidence: evidence.filter(({ source }) => withLogs || source !== 'log'),
    },
    objects: objects.map((object) => redactObject(withLogs ? object : objectWithoutOutput(object), secrets)),
    change: trigger,
    templates: templates && {
      troubled: redactTemplate(templates.troubled, templates.earlier),
      earlier: redactTemplate(templates.earlier, templates.troubled),
    },
    events: [...observations, ...(witness ? [witness] : [])]
      .flatMap(({ events }) => events)
      .map((event) => redactObject(withLogs ? event : eventWithoutOutput(event), secrets)),
    logs: observations.map(podObserved).flatMap((observation) =>
      observation && withLogs
        ? observation.logs.map(({ container: name, current, previous }) => ({
            pod: observation.pod.metadata.name,
            container: name,
            current: redact(current),
            previous: redact(previous),
          }))
        : [],
    ),
    notes: [
      ...observations.flatMap(({ notes }) => notes),
      ...(withLogs ? [] : [`Logs are left out: policy ${patient.policy.name} has "logs: none".`]),
    ],
  };
}

async function save(
  options: EngineOptions,
  round: Round,
  incident: Incident,
  patient: DuePatient,
  attempt?: Attempt,
): Promise<boolean> {
  const key = `${incident.id}/${compactTime(round.now)}-${attempt?.id ?? randomId()}.json`;
  try {
    await options.evidence.save(key, gather(round, incident, patient, attempt));
  } catch (error) {
    const reason = `the evidence could not be saved, so nothing is done: ${messageOf(error)}`;
    options.log.error(reason, { namespace: incident.namespace, workload: incident.workload, code: 'evidence-failed' });
    if (!isBackingOff(incident, round.now)) backOff(round, incident, { code: 'evidence-failed', reason });
    return false;
  }
  if (attempt) attachEvidence(attempt, key);
  listEvidence(incident, key, round.now);
  return true;
}

/**
 * The surplus is chosen among what earlier passes stored, so it is surplus whether or not this pass is saved. If it is
 * not, the next one finds the same keys listed and discards them again.
 */
async function makeRoom(options: EngineOptions, incident: Incident, added: number): Promise<void> {
  const surplus = surplusEvidence(incident, added);
  unlistEvidence(incident, surplus);
  try {
    await Promise.all(surplus.map((key) => options.evidence.discard(key)));
  } catch (error) {
    const about = { namespace: incident.namespace, workload: incident.workload };
    options.log.warn(`older evidence could not be discarded, and stays until it expires: ${messageOf(error)}`, about);
  }
}

/**
 * Saves evidence for each treatment, and for each incident that has none. Returns the treatments that may go ahead.
 * This comes before the claim, so that nothing slow stands between the claim's check for a pause and the write.
 */
export async function saveEvidence(
  options: EngineOptions,
  round: Round,
  cases: readonly Case[],
  decisions: readonly Decision[],
): Promise<Treatment[]> {
  const treatments = decisions.filter((decision) => decision.outcome === 'act');
  const lacking = cases.filter(
    ({ incident }) =>
      incident.evidence.length === 0 &&
      !treatments.some((treatment) => treatment.incident === incident) &&
      !isBackingOff(incident, round.now),
  );
  const treated = treatments.map(({ incident }) => incident);
  const roomMade = [...new Set(treated)].map((incident) =>
    makeRoom(options, incident, treated.filter((other) => other === incident).length),
  );
  const [saved] = await Promise.all([
    Promise.all(treatments.map(({ incident, patient, attempt }) => save(options, round, incident, patient, attempt))),
    Promise.all(
      lacking.flatMap(({ incident, due: [patient] }) => (patient ? [save(options, round, incident, patient)] : [])),
    ),
    ...roomMade,
  ]);
  for (const { incident, attempt } of treatments.filter((_, index) => !saved[index])) {
    withdrawAttempt(incident, attempt);
  }
  return treatments.filter((_, index) => saved[index]);
}
