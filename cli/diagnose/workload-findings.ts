// Examines one workload that has shown a sign of trouble, with all its parts at hand.
import { explainsDelay, isLastResort } from '../../shared/diagnosis/diagnose-controller.ts';
import { diagnoseSuspicions, diagnoseTroubles, observe, suspicionsOf } from '../../shared/diagnosis/examination.ts';
import { healthOf } from '../../shared/diagnosis/impact.ts';
import { pinpoint, type Setting } from '../../shared/diagnosis/pinpoint.ts';
import type { Surroundings } from '../../shared/diagnosis/surroundings.ts';
import { traitsOf } from '../../shared/diagnosis/watched-kinds.ts';
import { ChangeHistory, type Onset } from '../../shared/engine/read/change-history.ts';
import { isController } from '../../shared/engine/read/controllers.ts';
import { type Diagnosis, isOptIn, type Relatives } from '../../shared/model/diagnosis.ts';
import { WATCHED_KINDS } from '../../shared/model/hint.ts';
import { type KubeObject, ownerOf } from '../../shared/model/kubernetes/meta.ts';
import { isFinished } from '../../shared/model/kubernetes/pod.ts';
import { revisionLabelOf } from '../../shared/model/kubernetes/revision.ts';
import type { ClusterReader } from '../../shared/model/ports/cluster.ts';
import type { Trigger } from '../../shared/model/trigger.ts';
import { type Finding, findingOf, stuckAmong } from './finding.ts';
import type { Named } from './inventory.ts';

export interface WorkloadCase {
  readonly namespace: string;
  readonly top: Named;
  readonly relatives: Relatives;
  /** Its pods, Jobs and controllers that are to be examined. */
  readonly suspects: readonly KubeObject[];
}

export interface SurveyContext {
  readonly reader: ClusterReader;
  readonly around: Surroundings;
  readonly context: string | undefined;
  readonly isEager: boolean;
  readonly now: number;
  readonly notes: Set<string>;
  /** Bounds how many objects are examined at once, over all workloads. */
  readonly inTurn: <T>(work: () => Promise<T>) => Promise<T>;
}

function onsetOf(object: KubeObject, { since }: Diagnosis, { jobs }: Relatives): Onset {
  const jobName = object.kind === 'Job' ? object.metadata.name : ownerOf(object)?.name;
  return {
    object,
    since,
    job: jobs.find(({ metadata }) => metadata.name === jobName),
    revision: revisionLabelOf(object),
  };
}

async function diagnosesOf(
  object: KubeObject,
  { top, relatives }: WorkloadCase,
  history: ChangeHistory,
  { reader, around, context, isEager, now, notes }: SurveyContext,
): Promise<Diagnosis[]> {
  const isBusyJob =
    object.kind === 'Job' &&
    relatives.pods.some((pod) => !isFinished(pod) && ownerOf(pod)?.name === object.metadata.name);
  const isTroubled = !isBusyJob && (traitsOf(object)?.troubles(object, now) ?? []).length > 0;
  // A Job that is at hand speaks for its failed pods.
  const isSpokenFor = object.kind === 'Pod' && isFinished(object) && relatives.jobs.length > 0;
  const suspicions = suspicionsOf(object, relatives, now, { isEager: isEager && !isSpokenFor });
  if (!isTroubled && suspicions.length === 0) return [];
  const observation = await observe(reader, object, { suspicions, relatives, now });
  for (const note of observation.notes) notes.add(note);
  // A wait for pods will count in a moment. A second crash, or a Job within its usual time, is no trouble at all.
  const suspected = diagnoseSuspicions(observation, suspicions, now).filter(
    (found) => found.stuck || found.symptom === 'no-pods' || !isOptIn(found),
  );
  const kind = WATCHED_KINDS.find((watched) => watched === top.kind);
  const release: Setting['release'] = (diagnosis) => history.releaseBehind(onsetOf(object, diagnosis, relatives));
  const found = [...(isTroubled ? diagnoseTroubles(observation, now) : []), ...suspected];
  return Promise.all(
    found.map((one) => pinpoint(one, observation, { around, relatives, kind, release, context, now })),
  );
}

/** `early` counts the objects that are in trouble, but not yet for long enough to count as stuck. */
export async function findingsIn(
  workload: WorkloadCase,
  context: SurveyContext,
): Promise<{ findings: Finding[]; early: number }> {
  const { namespace, top, relatives, suspects } = workload;
  const { reader, isEager, now } = context;
  const history = new ChangeHistory(reader, { relatives, now, asksAboutSecrets: true, onRefusal: () => undefined });
  const examined = await Promise.all(
    suspects.map(async (object) => {
      const diagnoses = await context.inTurn(() => diagnosesOf(object, workload, history, context));
      return { object, diagnoses, ranked: stuckAmong(diagnoses, isEager) };
    }),
  );
  const stuck = examined.flatMap(({ object, ranked }) => (ranked ? [{ object, ranked }] : []));
  const isExplained = stuck.some(({ ranked }) => explainsDelay(ranked[0]));
  const ofPods = stuck.filter(({ object }) => !isController(object));
  // A Deployment and its ReplicaSet tell of the same refusal.
  const ofWorkload = stuck
    .filter(({ object, ranked }) => isController(object) && !(isExplained && isLastResort(ranked[0])))
    .slice(0, 1);

  const health = healthOf({ ...relatives, kind: top.kind }, now);
  const changes = new Map<string | undefined, Promise<Trigger | undefined>>();
  const changeBehind = (onset: Onset): Promise<Trigger | undefined> => {
    const key = onset.job?.metadata.name ?? onset.revision;
    const change = changes.get(key) ?? history.triggerOf(onset).then((found) => found?.trigger);
    changes.set(key, change);
    return change;
  };

  const oldestFirst = [...ofPods, ...ofWorkload].sort((a, b) => a.ranked[0].since - b.ranked[0].since);
  const findings = oldestFirst.map(async ({ object, ranked }) => {
    const about = isController(object) ? top : { kind: object.kind ?? '', name: object.metadata.name };
    const isLeftOver = ['failed', 'terminating'].includes(ranked[0].symptom);
    const change = isLeftOver ? undefined : await changeBehind(onsetOf(object, ranked[0], relatives));
    return findingOf(ranked, { namespace, about, top, health, change });
  });
  const waiting = examined.filter(({ diagnoses, ranked }) => diagnoses.length > 0 && !ranked);
  const waitingPods = waiting.filter(({ object }) => !isController(object)).length;
  return { findings: await Promise.all(findings), early: waitingPods + Number(waiting.length > waitingPods) };
}
