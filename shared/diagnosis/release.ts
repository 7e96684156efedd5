// Whether trouble began with a release, and which older one was last good.
import type { Relatives } from '../model/diagnosis.ts';
import type { Controller, Job } from '../model/kubernetes/controller.ts';
import { conditionOf, createdAt } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import { revisionLabelOf } from '../model/kubernetes/revision.ts';
import { MINUTE } from '../model/time.ts';
import type { Templates } from '../model/trigger.ts';
import type { Revision } from '../model/view.ts';
import { latest, timeOf } from './containers.ts';
import { isServing } from './impact.ts';
import { siblingsOf } from './runs.ts';
import { podTroubles } from './trouble.ts';

/** Trouble that comes this soon after a rollout came with it: a pod with no probe is Ready until it first crashes. */
const COMES_WITH_RELEASE = 10 * MINUTE;

export interface Release {
  readonly at: number;
  readonly number: number | undefined;
  readonly isCurrent: boolean;
  readonly lastGood: Revision | undefined;
  readonly lastGoodServes: boolean;
  readonly templates: Templates;
}

export interface ReleaseInput {
  readonly relatives: Relatives;
  /** Newest first. */
  readonly revisions: readonly Revision[];
  /** Hashes of the revisions that were seen with a settled pod. */
  readonly seenHealthy: ReadonlySet<string>;
  /** The hash of the revision in trouble. Absent: the newest. */
  readonly revision: string | undefined;
  readonly since: number;
  readonly now: number;
}

/** A template that has been used before keeps its old ReplicaSet, whose age then says nothing. */
function rolledOutAt(revision: Revision, older: readonly Revision[], pods: readonly Pod[], since: number): number {
  const isReused = older.some((other) => (other.createdAt ?? 0) > (revision.createdAt ?? 0));
  if (revision.createdAt !== undefined && !isReused) return revision.createdAt;
  return Math.min(since, ...pods.flatMap((pod) => createdAt(pod) || []));
}

/** Undefined while the rollout is still going, or stuck. */
function finishedAt(top: Controller, startedAt: number): number | undefined {
  const { currentRevision, updateRevision, updatedNumberScheduled = 0, desiredNumberScheduled = 0 } = top.status ?? {};
  const progress = conditionOf(top, 'Progressing');
  if (progress)
    return progress.reason === 'NewReplicaSetAvailable' ? (timeOf(progress.lastUpdateTime) ?? startedAt) : undefined;
  const isUnderWay =
    (currentRevision ?? updateRevision) !== updateRevision || updatedNumberScheduled < desiredNumberScheduled;
  return isUnderWay ? undefined : startedAt;
}

/** Undefined for a first revision, for one that has run well, and for trouble that older pods had before it came. */
export function releaseBehind(input: ReleaseInput): Release | undefined {
  const { relatives, revisions, seenHealthy, since, now } = input;
  const place = input.revision === undefined ? 0 : revisions.findIndex(({ hash }) => hash === input.revision);
  const [troubled, ...older] = place < 0 ? [] : revisions.slice(place);
  if (!relatives.top || !troubled || !older[0]) return undefined;
  const podsOf = ({ hash }: Revision): Pod[] => relatives.pods.filter((pod) => revisionLabelOf(pod) === hash);
  const serves = (revision: Revision): boolean => podsOf(revision).some((pod) => isServing(pod, now));
  const onsetsIn = (revision: Revision): number[] =>
    podsOf(revision).flatMap((pod) =>
      podTroubles(pod, now).flatMap((one) => (one.symptom === 'failed' ? [] : one.since)),
    );

  const at = rolledOutAt(troubled, older, podsOf(troubled), since);
  const finished = place === 0 ? finishedAt(relatives.top, at) : at;
  const began = Math.min(since, ...onsetsIn(troubled));
  const hasRunWell = finished !== undefined && (began - finished > COMES_WITH_RELEASE || serves(troubled));
  const cameEarlier = older.some((revision) => !serves(revision) && onsetsIn(revision).some((onset) => onset < at));
  const lastGood = older.find((one) => serves(one) || (seenHealthy.has(one.hash) && onsetsIn(one).length === 0));
  if (hasRunWell || (cameEarlier && !lastGood)) return undefined;
  return {
    at,
    number: troubled.number,
    isCurrent: place === 0,
    lastGood,
    lastGoodServes: lastGood !== undefined && serves(lastGood),
    templates: { troubled: troubled.template, earlier: (lastGood ?? older[0]).template },
  };
}

/** A CronJob keeps no revisions, but each run keeps its template. The labels of a run are its own. */
export function releaseBehindRun(job: Job, relatives: Relatives): Release | undefined {
  const startedAt = createdAt(job);
  const earlier = siblingsOf(job, relatives).succeeded.filter((run) => createdAt(run) < startedAt);
  const lastSuccess = earlier.find((run) => createdAt(run) === latest(...earlier.map(createdAt)));
  if (!lastSuccess) return undefined;
  const templates = {
    troubled: { spec: job.spec?.template?.spec },
    earlier: { spec: lastSuccess.spec?.template?.spec },
  };
  return { at: startedAt, number: undefined, isCurrent: true, lastGood: undefined, lastGoodServes: false, templates };
}
