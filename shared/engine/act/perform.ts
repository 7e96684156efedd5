// Carries an attempt forward, one step at a time, on objects read just before each step.
import pLimit from 'p-limit';
import type { Moment, Next } from '../../actions/action.ts';
import { actions } from '../../actions/index.ts';
import { jobTrouble, podTroubles } from '../../diagnosis/trouble.ts';
import { traitsOf } from '../../diagnosis/watched-kinds.ts';
import { isOptIn } from '../../model/diagnosis.ts';
import { messageOf } from '../../model/errors.ts';
import type { Hold } from '../../model/hold.ts';
import type { Attempt, Incident } from '../../model/incident.ts';
import type { Job } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, type ObjectRef, ownerOf } from '../../model/kubernetes/meta.ts';
import { isReady, type Pod } from '../../model/kubernetes/pod.ts';
import type { ClusterReader, Write, WriteResult } from '../../model/ports/cluster.ts';
import type { Patient } from '../../model/view.ts';
import { readOverrides } from '../../policy/overrides.ts';
import { safeLine } from '../../redaction/text.ts';
import type { AttemptProgress, Lapse, Progress } from '../incident/progress.ts';
import { clusterTime, type EngineOptions } from '../options.ts';
import { selectorOf } from '../read/selector.ts';

const MOST_STEPS = 12;
const CALLS_AT_ONCE = 8;

export async function readMoment(
  options: EngineOptions,
  incident: Incident,
  attempt: Attempt,
  also: ObjectRef[] = [],
): Promise<Moment> {
  const refs = new Map([attempt.target, ...attempt.related, ...also].map((ref) => [ref.uid, ref]));
  const objects = new Map<string, KubeObject>();
  await pLimit(CALLS_AT_ONCE).map([...refs.values()], async (ref) => {
    const kind = builtInKind(ref);
    const object = kind && (await options.cluster.api.get(kind, ref.namespace, ref.name));
    if (object) objects.set(object.metadata.uid, object);
  });
  const evidence = options.evidence.locate(attempt.evidence ?? '');
  const job = actions[attempt.action].reach === 'job' ? objects.get(attempt.target.uid) : undefined;
  const jobPods = job ? await activePodsOf(options.cluster.api, job) : [];
  const live = ({ uid }: ObjectRef): KubeObject | undefined => objects.get(uid);
  const created =
    attempt.creates && (await options.cluster.api.get('Job', attempt.target.namespace, attempt.creates.name));
  return { attempt, incident, evidence, live, jobPods, created, passedOver: new Set(), now: clusterTime(options) };
}

async function activePodsOf(api: ClusterReader, job: Job): Promise<Pod[]> {
  if (!job.status?.active) return [];
  const pods = await api.list('Pod', { namespace: job.metadata.namespace, labelSelector: selectorOf(job) });
  return pods.filter((pod) => ownerOf(pod)?.uid === job.metadata.uid);
}

/** Reading logs and saving evidence take time, in which a pod can recover or be opted out. */
function isAsDiagnosed(patient: Patient, moment: Moment): boolean {
  const object = moment.live(patient.ref);
  if (!object || readOverrides([object]).ignoredBy !== undefined) return false;
  if (isOptIn(patient.diagnosis)) {
    // The recheck has read its relatives a moment ago. This is for what has happened to the object itself since.
    const signs = traitsOf(object)?.suspicions(object, moment.now, { overdueAfter: 0, crashWindow: Infinity }) ?? [];
    return signs.some(({ symptom }) => symptom === patient.diagnosis.symptom);
  }
  if (!patient.pod) return jobTrouble(object, moment.now) !== undefined;
  const pod = object as Pod;
  const turnedReady = isReady(pod) && !isReady(patient.pod);
  const symptoms = patient.troubles.map(({ symptom }) => symptom);
  return !turnedReady && podTroubles(pod, moment.now).some(({ symptom }) => symptoms.includes(symptom));
}

type Refusal = Extract<WriteResult, { message: string }>;

function holdFor(refusal: Refusal, { description }: Attempt): Hold {
  const remedy =
    refusal.outcome === 'disruption-budget'
      ? '; "unhealthyPodEvictionPolicy: AlwaysAllow" on the PodDisruptionBudget lets unready pods go'
      : '';
  return {
    code: refusal.outcome,
    reason: `the cluster refused to ${description}: ${safeLine(refusal.message, 500)}${remedy}`,
  };
}

export interface Performance {
  readonly incident: Incident;
  readonly attempt: Attempt;
  /** Given for an attempt that has just been claimed, and absent for one that has begun and for a sequel. */
  readonly patient?: Patient;
  /** For an attempt that has just been claimed: whether the guards that look at the cluster still let it through. */
  readonly isStillSafe?: () => Promise<boolean>;
  /** It has run out of time, and only its marks are left to remove. */
  readonly lapse?: Lapse;
}

/** A write for which there is no time left has no result. */
function send(options: EngineOptions, writes: readonly Write[], writeBy: number): Promise<(WriteResult | undefined)[]> {
  return pLimit(CALLS_AT_ONCE).map(writes, (write) =>
    options.clock() < writeBy ? options.cluster.api.write(write) : undefined,
  );
}

async function steps(options: EngineOptions, performance: Performance, writeBy: number): Promise<Progress> {
  const { incident, attempt, patient, isStillSafe, lapse } = performance;
  const action = actions[attempt.action];
  if (isStillSafe && !(await isStillSafe())) return { is: 'withdrawn' };

  let begun = patient === undefined;
  const passedOver = new Set<string>();
  for (let step = 0; step < MOST_STEPS; step++) {
    const read = await readMoment(options, incident, attempt, patient && !begun ? [patient.ref] : []);
    const moment = { ...read, passedOver };
    if (patient && !begun && !isAsDiagnosed(patient, moment)) return { is: 'withdrawn' };
    const next: Next = lapse ? 'call-off' : action.next(moment, begun);
    if (next === 'abandon') return { is: 'withdrawn' };
    if (next === 'wait') return { is: 'waiting' };
    if (next === 'done') return { is: 'done', passedOver: passedOver.size };
    if (next === 'call-off') {
      await send(options, action.takeBack(moment), writeBy);
      return lapse ?? { is: 'called-off' };
    }

    const results = await send(options, next.writes, writeBy);
    const has = (outcome: WriteResult['outcome'] | undefined): boolean =>
      results.some((result) => result?.outcome === outcome);
    begun ||= has('done');
    for (const [index, { target }] of next.writes.entries()) {
      const result = results[index];
      if (!result || !('message' in result)) continue;
      if (!next.tolerates?.(result.message))
        return { is: begun ? 'blocked' : 'withdrawn', hold: holdFor(result, attempt) };
      if (!next.last) passedOver.add(target.uid);
    }
    if (has(undefined) || (!begun && has('gone')) || (begun && next.thenWaits)) break;
    if (next.last && !has('conflict')) return { is: 'done', passedOver: passedOver.size };
  }
  return { is: begun ? 'waiting' : 'withdrawn' };
}

/** No write starts after `writeBy`, which is by our clock. */
export async function performAll(
  options: EngineOptions,
  performances: readonly Performance[],
  writeBy: number,
): Promise<AttemptProgress[]> {
  const perform = async (performance: Performance): Promise<AttemptProgress> => {
    const { incident, attempt } = performance;
    const progress = await steps(options, performance, writeBy).catch((error: unknown): Progress => ({
      is: 'unsure',
      error: messageOf(error),
    }));
    return { incident, attempt, progress };
  };
  const results = await Promise.all(performances.map(perform));
  for (const { incident, progress } of results) {
    if (progress.is !== 'unsure') continue;
    const { namespace, workload } = incident;
    options.log.error(`An action was interrupted, and will be taken up again: ${progress.error}`, {
      namespace,
      workload,
    });
    break;
  }
  return results;
}
