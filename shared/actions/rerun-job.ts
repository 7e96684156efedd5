// The work must never run twice for one failure, whoever dies when. So the copy is made suspended, under a name that
// follows from the failure, and is let go only once the failed Job names it. From then on no copy is made again, even
// if the first has finished and been cleared away.
import { ANNOTATIONS } from '../model/annotations.ts';
import { activeRunsOf, type Controller, type Job, jobResult, runsOneAtATime } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { kindAndName, type ObjectRef, ownerOf, refOf } from '../model/kubernetes/meta.ts';
import type { Write } from '../model/ports/cluster.ts';
import { type RerunLineage, lineageOf } from '../model/rerun.ts';
import { instantOf } from '../model/time.ts';
import { jobOf } from '../model/view.ts';
import { type Behaviour, helped, type Moment, notApplicable } from './action.ts';
import { asClause, chosenFix } from './chosen-edit.ts';
import { copyOf, nameOfRerun } from './job-copy.ts';

const isMarked = ({ attempt, live }: Moment): boolean =>
  live(attempt.target)?.metadata.annotations?.[ANNOTATIONS.rerun] !== undefined;

/** Whoever took the name for a Job of their own gets no write. */
const copyIn = ({ attempt, created }: Moment): Job | undefined =>
  created?.metadata.annotations?.[ANNOTATIONS.rerunOf] === attempt.creates?.lineage ? created : undefined;

const isYetToStart = ({ spec, status }: Job): boolean => spec?.suspend === true && status?.startTime === undefined;

/** Kueue lets its Jobs go when their turn comes. */
const isQueued = ({ metadata }: Job): boolean => metadata.labels?.['kueue.x-k8s.io/queue-name'] !== undefined;

const cronJobIn = ({ attempt, live }: Moment): Controller | undefined => attempt.related.map(live)[0];

function mark({ attempt: { target } }: Moment, name: string | null): Write {
  return { verb: 'patch', target, type: 'merge', body: { metadata: { annotations: { [ANNOTATIONS.rerun]: name } } } };
}

function setActive(cronJob: Controller, active: readonly ObjectRef[]): Write {
  const { resourceVersion } = cronJob.metadata;
  return {
    verb: 'patch',
    target: refOf(cronJob),
    subresource: 'status',
    type: 'merge',
    body: { status: { active } },
    resourceVersion,
  };
}

function lineageAfter(failed: Job, revision: string): RerunLineage {
  const { name, uid } = failed.metadata;
  const earlier = lineageOf(failed) ?? { version: 1, first: { name, uid }, number: 0, revision };
  return { ...earlier, number: earlier.number + 1 };
}

export const rerunJob: Behaviour = {
  interrupts: () => [],
  destroys: () => undefined,

  plan(situation) {
    const { patient, step, incident, view } = situation;
    const job = jobOf(patient);
    if (!job || jobResult(job) !== 'failed')
      return notApplicable(`${kindAndName(patient.ref)} is no Job that has failed`);
    const target = refOf(job);
    const owner = ownerOf(job);
    if (owner && builtInKind(owner) !== 'CronJob') {
      return notApplicable(`${kindAndName(owner)} owns ${kindAndName(target)}, and would not know of another run`);
    }
    const lineage = lineageAfter(job, patient.revision);
    // The count outlasts the incident, which ends if the first Job's time to live does.
    if (lineage.number > step.attempts && incident.retriedAt === undefined) {
      return { code: 'at-maximum', reason: `this work has had its ${step.attempts} reruns` };
    }
    const fix = chosenFix(situation, job);
    if (fix && 'code' in fix) return fix;
    const name = nameOfRerun(job, lineage);
    return {
      target,
      description: `rerun ${kindAndName(target)} as ${name}${fix ? `, and ${asClause(fix.summary)}` : ''}`,
      creates: { name, lineage: JSON.stringify(lineage) },
      related: owner && view.top && runsOneAtATime(view.top) ? [refOf(view.top)] : [],
      fix,
    };
  },

  begun: (moment) => isMarked(moment) || copyIn(moment) !== undefined,

  next(moment) {
    const { attempt, live } = moment;
    const [failed, copy, cronJob] = [live(attempt.target), copyIn(moment), cronJobIn(moment)];
    if (!copy) {
      if (isMarked(moment)) return 'done';
      return failed
        ? { writes: [{ verb: 'create', target: attempt.target, body: copyOf(failed, attempt) }] }
        : 'abandon';
    }
    if (failed && !isMarked(moment)) return { writes: [mark(moment, copy.metadata.name)] };
    if (!isYetToStart(copy)) return 'done';
    if (cronJob && !activeRunsOf(cronJob).includes(copy.metadata.uid)) {
      return activeRunsOf(cronJob).length > 0 ? 'call-off' : { writes: [setActive(cronJob, [refOf(copy)])] };
    }
    if (isQueued(copy)) return 'done';
    return {
      writes: [{ verb: 'patch', target: refOf(copy), type: 'merge', body: { spec: { suspend: false } } }],
      last: true,
    };
  },

  // The copy stays, suspended. A later try takes it up.
  takeBack(moment) {
    const [copy, cronJob] = [copyIn(moment), cronJobIn(moment)];
    if (!copy || !isYetToStart(copy)) return [];
    const blocksItsCronJob = cronJob && activeRunsOf(cronJob).includes(copy.metadata.uid);
    return [...(blocksItsCronJob ? [setActive(cronJob, [])] : []), ...(isMarked(moment) ? [mark(moment, null)] : [])];
  },

  judge: {
    promisesCure: () => false,
    relapse: () => undefined,
    verdict({ attempt: { creates, startedAt }, view }) {
      const rerun = view.jobs.find(({ metadata }) => metadata.name === creates?.name);
      const succeededAt = instantOf(view.top?.status?.lastSuccessfulTime) ?? 0;
      if (!rerun) return succeededAt > Date.parse(startedAt) ? helped('a run has succeeded') : undefined;
      const result = jobResult(rerun);
      if (result === 'succeeded') return helped(`${rerun.metadata.name} has succeeded`);
      return result === 'failed' ? { state: 'failed', why: `${rerun.metadata.name} has failed too` } : 'settling';
    },
  },
  undo: null,
};
