// Reads the events and logs of a workload's troubled members, and diagnoses them.
import pLimit from 'p-limit';
import { diagnoseJob, diagnosePod } from '../../diagnosis/diagnose.ts';
import { observeJob, observePod } from '../../diagnosis/observe.ts';
import { isBeingCreated, PULLING, workByDiagnosis } from '../../diagnosis/work.ts';
import type { Diagnosis, JobObservation, PodObservation } from '../../model/diagnosis.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { instantOf, SECOND } from '../../model/time.ts';
import { isTroubled, type Member, type Patient } from '../../model/view.ts';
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
  readonly earlier: Readonly<Pick<Workload, 'troubledSince' | 'causes' | 'rota'>>;
}

export class Examiner {
  /** One replica's restart starts a pass over them all. The logs of those that have not changed are not read again. */
  private readonly recent = new ExpiringMap<PodObservation>(10 * SECOND, 200);

  constructor(private readonly api: ClusterReader) {}

  async examine(members: readonly Member[], input: ExamineInput): Promise<Examination> {
    const troubled = members.filter(isTroubled);
    const chosen = shortlist(troubled, input.watched, input.earlier.rota);
    const causes = new LastKnownCauses(input.earlier.causes, input.now);
    const examined = await pLimit(READS_AT_ONCE).map([...chosen.worst, ...chosen.inTurn], (member) =>
      this.examineOne(member, input, causes),
    );
    const patients = examined.filter((member): member is Patient => 'diagnosis' in member);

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
    const observation = await this.observe(member, input.now);
    const diagnoses = diagnose(member, observation, input, causes);
    const [first, ...rest] = diagnoses;
    if (!first) return { ...member, troubles: [] };
    const work = 'pod' in observation ? workByDiagnosis(observation, diagnoses, input.now) : undefined;
    return { ...member, work, observation, ...matchPolicy(member, [first, ...rest], input) };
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

  private async observe({ pod, object, troubles }: Member, now: number): Promise<PodObservation | JobObservation> {
    if (!pod) return observeJob(this.api, object);
    // Other trouble is explained by events and by the node, which change while the pod does not.
    const isCrashLoop = troubles.every(({ symptom }) => symptom === 'crash-loop');
    const key = `${pod.metadata.uid}/${pod.metadata.resourceVersion ?? ''}`;
    const known = isCrashLoop ? this.recent.get(key, now) : undefined;
    if (known) return known;
    const observation = await observePod(this.api, pod, now);
    if (isCrashLoop && observation.notes.length === 0) this.recent.set(key, observation, now);
    return observation;
  }
}

function diagnose(
  { ref, revision }: Member,
  observation: PodObservation | JobObservation,
  { earlier, now }: ExamineInput,
  causes: LastKnownCauses,
): Diagnosis[] {
  if ('job' in observation) return [diagnoseJob(observation, now)].filter((found) => !!found);
  const loopingSince = instantOf(earlier.troubledSince[ref.uid]) ?? Infinity;
  return diagnosePod(observation, now).map((diagnosis) => ({
    ...causes.complete(diagnosis, revision),
    since: Math.min(diagnosis.since, diagnosis.symptom === 'crash-loop' ? loopingSince : Infinity),
  }));
}
