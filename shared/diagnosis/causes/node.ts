import { conditionOf } from '../../model/kubernetes/meta.ts';
import { isFinished } from '../../model/kubernetes/pod.ts';
import { formatDuration, MINUTE } from '../../model/time.ts';
import { conditionSince, timeOf } from '../containers.ts';
import { eventLine } from '../events.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';

/** A kubelet that reports itself not ready is alive, and often recovers. This is how long pods tolerate it by default. */
const LONG_UNREADY = 5 * MINUTE;

/** Without the Node: the control plane said that it was gone, and its kubelet has said nothing since. */
function lostByPodAlone({ pod, containers, events }: Subject, name: string): RuleResult | undefined {
  const warning = events.find(({ reason }) => reason === 'NodeNotReady');
  const disruption = conditionOf(pod, 'DisruptionTarget');
  // Only the node controller marks a pod unready and leaves its containers ready.
  const marked = conditionSince(pod, 'Ready', 'False') ?? Infinity;
  const markedUnready = marked < Infinity && containers.length > 0 && containers.every(({ status }) => status.ready);
  const heardSince = events.some(
    ({ container, reason, last }) => (container ?? reason.startsWith('Failed')) && last > marked,
  );
  const undeleted = pod.metadata.deletionTimestamp !== undefined && !pod.spec?.readinessGates?.length;
  const silent =
    markedUnready &&
    !heardSince &&
    (warning !== undefined || undeleted || disruption?.reason === 'DeletionByTaintManager');
  if (!silent && pod.status?.reason !== 'NodeLost' && disruption?.reason !== 'DeletionByPodGC') return undefined;
  return {
    cause: 'node-lost',
    summary: `The pod's node ${name} has stopped reporting.`,
    evidence: [
      warning && eventLine(warning),
      line(
        'status',
        pod.status?.message ??
          disruption?.message ??
          'The pod is marked unready, while its containers still read as ready',
      ),
    ],
  };
}

export const nodeLost: Rule = (subject) => {
  const { pod, node, now } = subject;
  const name = pod.spec?.nodeName;
  if (!name) return undefined;
  // Once the deletion is confirmed, only a finalizer keeps the pod, whatever became of the node.
  const confirmed = pod.metadata.deletionGracePeriodSeconds === 0 || isFinished(pod);
  if (pod.metadata.deletionTimestamp && pod.metadata.finalizers?.length && confirmed) return undefined;
  if (node === undefined) return lostByPodAlone(subject, name);
  if (node === 'deleted') {
    return {
      cause: 'node-lost',
      summary: `The pod's node ${name} no longer exists.`,
      evidence: [line('node', `There is no Node named ${name}`)],
      advice:
        'No kubelet is left to run or remove the pod. If the machine is really gone, delete the pod with `--force --grace-period=0`.',
      step: 'describe',
    };
  }

  const ready = conditionOf(node, 'Ready');
  const lasted = now - (timeOf(ready?.lastTransitionTime) ?? now);
  const lacksNetwork = /network(?: plugin is not ready|PluginNotReady)/i.test(ready?.message ?? '');
  if (ready?.status !== 'Unknown' && (ready?.status !== 'False' || lacksNetwork || lasted < LONG_UNREADY))
    return undefined;
  return {
    cause: 'node-lost',
    summary: `The pod's node ${name} ${ready.status === 'Unknown' ? 'has stopped reporting' : 'is not ready'}.`,
    evidence: [
      line('node', `Ready=${ready.status} for ${formatDuration(lasted)}: ${ready.message ?? ready.reason ?? ''}`),
    ],
  };
};
