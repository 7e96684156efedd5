// A deadline on the Job alone makes its controller delete the pods, with their status and logs. So the stuck pods are
// failed first, which the controller leaves in place, and the Job only once the controller has seen that.
import { workSucceededAt } from '../diagnosis/work.ts';
import { ANNOTATIONS } from '../model/annotations.ts';
import { type Job, jobResult } from '../model/kubernetes/controller.ts';
import { kindAndName, refOf } from '../model/kubernetes/meta.ts';
import { isFinished, isTrackedByJob, type Pod } from '../model/kubernetes/pod.ts';
import { MINUTE } from '../model/time.ts';
import { isLive, isTroubled, jobOf } from '../model/view.ts';
import { type Behaviour, notApplicable } from './action.ts';
import { disownTarget } from './field-ownership.ts';
import { requestsOf } from './requests.ts';
import { bearsEvidence, evidenceNote, judgeFailing, nothingToFail, startedWorkAt, stopPod } from './stop-pod.ts';

/** A kubelet that is waiting for a volume takes about two minutes to fail the pod. A lost one never does. */
const WAIT_FOR_PODS = 5 * MINUTE;
const MOST_PODS_KEPT = 100;
/** Work that starts while its Job is being failed, and runs for this long, saves the Job. */
const PROVES_ITSELF = MINUTE;

/** A deadline moves a pod into a quota's `Terminating` scope. If that is full, the Job is failed without keeping it. */
const isByQuota = (refusal: string): boolean => /\b(?:exceeded|failed) quota\b/.test(refusal);

/**
 * The controller deletes what is active in its cache, and that can be far behind, as after a restart of the API server.
 * Under `backoffLimitPerIndex` a failed pod keeps its finalizer until it is replaced, so the Job's count says it sooner.
 */
const isSafeFrom = (job: Job, pod: Pod): boolean => isFinished(pod) && !(isTrackedByJob(pod) && job.status?.active);

export const failJob: Behaviour = {
  // The Job's other pods have a guard of their own, which can be lifted apart from this one.
  interrupts: ({ patient }) => [patient],
  destroys: () => undefined,

  plan({ patient, view }) {
    const job = jobOf(patient);
    if (!job) return notApplicable(`no Job owns ${patient.ref.name}; for other batch pods, use fail-pod`);
    const target = refOf(job);
    if (jobResult(job)) return notApplicable(`${kindAndName(target)} has already finished`);
    const pods = view.members.filter(isLive).filter((member) => member.owners[0]?.ref.uid === target.uid);
    const isHung = patient.diagnosis.cause === 'job-hung';
    const others = pods.filter((member) => (isHung || isTroubled(member)) && member.ref.uid !== patient.ref.uid);
    const kept = [...(isLive(patient) ? [patient] : []), ...others].slice(0, MOST_PODS_KEPT);
    const keeping = kept.length === 0 ? '' : ` and keep its stuck ${kept.length === 1 ? 'pod' : 'pods'}`;
    return (
      nothingToFail(patient) ?? {
        target,
        description: `fail ${kindAndName(target)}${keeping}`,
        related: kept.map(({ ref }) => ref),
        freed: requestsOf(pods),
      }
    );
  },

  begun(moment) {
    const job = moment.live(moment.attempt.target);
    return job !== undefined && bearsEvidence(job, moment);
  },

  next(moment, begun) {
    const { attempt, live, passedOver, now } = moment;
    const job: Job | undefined = live(attempt.target);
    if (!job || (!begun && jobResult(job))) return begun ? 'done' : 'abandon';
    const pods = attempt.related.filter(({ uid }) => !passedOver.has(uid)).flatMap((ref) => live(ref) ?? []);
    const patch = { verb: 'patch', target: attempt.target, type: 'merge' } as const;

    // The Job goes first: if it may not be patched, that shows before any pod has been failed.
    if (!bearsEvidence(job, moment)) {
      return { writes: [{ ...patch, body: { metadata: { annotations: evidenceNote(moment, pods[0]) } } }] };
    }
    if (jobResult(job) === 'succeeded') return 'call-off';
    if (job.spec?.activeDeadlineSeconds === 1) return disownTarget(moment);

    // A retry, or the replacement of a pod that has been failed, gets its chance. In a hung Job, running proves nothing.
    const mayProveItself = (pod: Pod): boolean => attempt.cause !== 'job-hung' || workSucceededAt(pod) !== undefined;
    const starts = [...pods, ...moment.jobPods]
      .filter(mayProveItself)
      .flatMap((pod) => startedWorkAt(pod, moment) ?? []);
    if (starts.length > 0 && !jobResult(job)) return now - Math.min(...starts) >= PROVES_ITSELF ? 'call-off' : 'wait';

    const writes = pods.flatMap((pod) => stopPod(pod, moment) ?? []);
    if (writes.length > 0) return { writes, restartsWait: true, tolerates: isByQuota };
    if (jobResult(job)) return 'done';
    const waited = now - Date.parse(attempt.resumedAt ?? attempt.startedAt);
    if (waited < WAIT_FOR_PODS && !pods.every((pod) => isSafeFrom(job, pod))) return 'wait';
    return { writes: [{ ...patch, body: { spec: { activeDeadlineSeconds: 1 } } }] };
  },

  takeBack(moment) {
    const { target } = moment.attempt;
    const job = moment.live(target);
    if (!job || !bearsEvidence(job, moment) || jobResult(job) === 'failed') return [];
    const body = { metadata: { annotations: { [ANNOTATIONS.evidence]: null } } };
    return [{ verb: 'patch', target, type: 'merge', body }];
  },

  judge: judgeFailing,
  undo: null,
};
