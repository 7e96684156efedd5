// Reads the events and logs of a workload's troubled members, and diagnoses them.
import pLimit from 'p-limit';
import { explainsDelay, isLastResort } from '../../diagnosis/diagnose-controller.ts';
import { diagnoseSuspicions, diagnoseTroubles, observe } from '../../diagnosis/examination.ts';
import { pinpoint, type Setting } from '../../diagnosis/pinpoint.ts';
import { isBeingCreated, PULLING, workByDiagnosis } from '../../diagnosis/work.ts';
import type { Diagnosis, Observation, Relatives } from '../../model/diagnosis.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { instantOf, SECOND } from '../../model/time.ts';
import { type Member, type Patient, signsOf } from '../../model/view.ts';
import type { Workload } from '../../model/workload.ts';
import { ExpiringMap } from './expiring-map.ts';
import { LastKnownCauses } from './last-known-cause.ts';
import { type MatchInput, matchPolicy } from './match-policy.ts';
import { nextRota, shortlist } from './shortlist.ts';

const READS_AT_ONCE = 10;

export interface Examination {
  readonly patients: readonly Patient[];
  /** All the members, with their troubles and their work corrected by what was read. */
  readonly members: readonly Member[];
  /** For the next pass. */
  readonly rota: Workload['rota'];
  readonly causes: Workload['causes'];
}

export interface ExamineInput extends MatchInput {
  /** UIDs of members that an attempt is waiting on. They are examined before any other. */
  readonly watched: ReadonlySet<string>;
  /** What earlier passes saw. */
  readonly earlier: Readonly<Pick<Workload, 'troubledSince' | 'causes' | 'crashes' | 'rota'>>;
  readonly relatives: Relatives;
  readonly setting: (member: Member) => Setting;
}

const isPatient = (member: Member): member is Patient => 'diagnosis' in member;

export class Examiner {
  /** One replica's restart starts a pass over them all. The logs of those that have not changed are not read again. */
  private readonly recent = new ExpiringMap<Observation>(10 * SECOND, 200);

  constructor(private readonly api: ClusterReader) {}

  async examine(members: readonly Member[], input: ExamineInput): Promise<Examination> {
    const troubled = members.filter((member) => signsOf(member).length > 0);
    const chosen = shortlist(troubled, input.watched, input.earlier.rota);
    const causes = new LastKnownCauses(input.earlier.causes, input.now);
    const read = await pLimit(READS_AT_ONCE).map([...chosen.worst, ...chosen.inTurn], (member) =>
      this.examineOne(member, input, causes),
    );
    const examined = withoutExplained(read);
    const patients = examined.filter(isPatient);

    const corrected = new Map(examined.map((member) => [member.ref.uid, member]));
    const unread = troubled.filter(({ ref }) => !corrected.has(ref.uid));
    for (const member of await this.pullingAmong(unread)) corrected.set(member.ref.uid, { ...member, work: PULLING });
    return {
      patients,
      members: members.map((member) => corrected.get(member.ref.uid) ?? member),
      rota: nextRota(chosen, patients),
      causes: causes.all,
    };
  }

  /** A member whose Events show that nothing is wrong after all comes back without its troubles. */
  private async examineOne(member: Member, input: ExamineInput, causes: LastKnownCauses): Promise<Member | Patient> {
    const observation = await this.observe(member, input);
    const exactly = (found: readonly Diagnosis[]): Promise<Diagnosis[]> =>
      Promise.all(found.map((diagnosis) => pinpoint(diagnosis, observation, input.setting(member))));
    const diagnoses = await exactly(member.troubles.length > 0 ? diagnose(member, observation, input, causes) : []);
    const suspected = await exactly(diagnoseSuspicions(observation, member.suspicions, input.now));
    const ofTrouble = matchAny(member, diagnoses, input);
    const ofSuspicion = matchAny(member, suspected, input);
    // A suspicion never takes a pod from the policy that is due for its trouble.
    const prefersSuspicion =
      !ofTrouble || (!ofTrouble.dueness.due && !ofTrouble.diagnosis.stuck && ofSuspicion?.dueness.due);
    const matters = ofSuspicion && (ofSuspicion.policy !== undefined || ofSuspicion.diagnosis.stuck);
    const match = prefersSuspicion && matters ? ofSuspicion : ofTrouble;

    const corrected = { ...member, ...(!ofTrouble && { troubles: [] }), ...(!matters && { suspicions: [] }) };
    if (!match) return corrected;
    const work = ofTrouble && 'pod' in observation ? workByDiagnosis(observation, diagnoses, input.now) : member.work;
    return { ...corrected, work, observation, ...match };
  }

  /** One list finds the long pulls among any number of pods. If it fails, each of them may be one. */
  private async pullingAmong(members: readonly Member[]): Promise<Member[]> {
    const candidates = members.filter(({ pod, work }) => pod && !work && isBeingCreated(pod));
    const namespace = candidates[0]?.ref.namespace;
    if (namespace === undefined) return [];
    const events = await this.api.list('Event', { namespace, fieldSelector: 'reason=Pulling' }).catch(() => undefined);
    const pulling = new Set(events?.map(({ involvedObject }) => involvedObject?.uid));
    return candidates.filter(({ ref }) => !events || pulling.has(ref.uid));
  }

  private async observe(member: Member, { relatives, earlier, now }: ExamineInput): Promise<Observation> {
    const { object, ref, suspicions } = member;
    // Other trouble is explained by events and by the node, which change while the pod does not.
    const isCrashLoop = signsOf(member).every(({ symptom }) => symptom === 'crash-loop');
    const key = `${ref.uid}/${object.metadata.resourceVersion ?? ''}`;
    const known = isCrashLoop ? this.recent.get(key, now) : undefined;
    if (known) return known;
    const observation = await observe(this.api, object, { suspicions, relatives, now });
    if (isCrashLoop && observation.notes.length === 0) this.recent.set(key, observation, now);
    return 'pod' in observation ? { ...observation, crashes: earlier.crashes?.[ref.uid] } : observation;
  }
}

function matchAny(
  member: Member,
  [first, ...rest]: readonly Diagnosis[],
  input: MatchInput,
): ReturnType<typeof matchPolicy> | undefined {
  return first && matchPolicy(member, [first, ...rest], input);
}

/** A late rollout or schedule is no trouble of its own where other trouble explains it. */
function withoutExplained(examined: readonly (Member | Patient)[]): (Member | Patient)[] {
  const patients = examined.filter(isPatient);
  const isExplained = patients.some(
    ({ diagnosis, dueness }) => (diagnosis.stuck || dueness.due) && explainsDelay(diagnosis),
  );
  return examined.map((member) => {
    if (!isExplained || !isPatient(member) || !isLastResort(member.diagnosis)) return member;
    const { ref, object, owners, revision } = member;
    return { ref, object, owners, revision, troubles: [], suspicions: [] };
  });
}

function diagnose(
  { ref, revision }: Member,
  observation: Observation,
  { earlier, now }: ExamineInput,
  causes: LastKnownCauses,
): Diagnosis[] {
  const loopingSince = instantOf(earlier.troubledSince[ref.uid]) ?? Infinity;
  return diagnoseTroubles(observation, now).map((diagnosis) => ({
    ...causes.complete(diagnosis, revision),
    since: Math.min(diagnosis.since, diagnosis.symptom === 'crash-loop' ? loopingSince : Infinity),
  }));
}
