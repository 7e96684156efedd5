import { eventLine } from '../events.ts';
import { line, type Rule, type RuleResult } from '../rule.ts';
import { RUNTIME_IS_SILENT } from './runtime.ts';

const FINALIZER_ADVICE: Readonly<Record<string, string>> = {
  'batch.kubernetes.io/job-tracking':
    'The Job controller removes this finalizer once it has counted the pod. Look for an admission webhook that refuses its update. If the Job is gone, the finalizer can be removed by hand.',
  foregroundDeletion: 'The pod waits for the objects that it owns to be deleted. Find the one that is stuck.',
};

export const stuckTerminating: Rule = ({ pod, containers, events }): RuleResult => {
  const cause = 'stuck-terminating';
  const finalizers = pod.metadata.finalizers ?? [];
  const held = line('spec', finalizers.length > 0 ? `finalizers: ${finalizers.join(', ')}` : undefined);
  const due = line('status', `Its grace period ended at ${pod.metadata.deletionTimestamp ?? ''}`);

  for (const event of events) {
    const webhook = /webhook \\?"([\w.-]{1,253})/.exec(event.message)?.[1];
    if (webhook === undefined || !event.warning) continue;
    return {
      cause,
      summary: `The admission webhook ${webhook} keeps the pod from being deleted.`,
      evidence: [eventLine(event), held, due],
      advice:
        'Repair the webhook, or make it skip pods that are being deleted. It would refuse a removal of finalizers by hand too.',
      blame: { kind: 'Webhook', namespace: null, name: webhook, field: null },
      step: 'webhooks',
    };
  }

  const failure = events.find(({ reason }) => /^(?:FailedKillPod|ExceededGracePeriod|FailedUnMount)$/i.test(reason));
  const running = containers.filter(({ status }) => status.state?.running).map(({ name }) => name);
  if (held && (pod.metadata.deletionGracePeriodSeconds === 0 || (!failure && running.length === 0))) {
    return {
      cause,
      summary: `The pod is deleted, but held by the finalizer${finalizers.length > 1 ? 's' : ''} ${finalizers.join(', ')}.`,
      evidence: [held, due],
      advice:
        Object.entries(FINALIZER_ADVICE).find(([name]) => finalizers.includes(name))?.[1] ??
        'Check the controller that owns the finalizer: it may be down, uninstalled, or refused by a webhook. Remove the finalizer by hand only once its clean-up is done or not needed. A forced delete does not get past it.',
      newPodHelps: 'no',
      step: 'spec',
    };
  }

  const network = /destroy network|teardown|networkPlugin/i.test(failure?.message ?? '');
  const isRuntimeSilent = !network && RUNTIME_IS_SILENT.test(failure?.message ?? '');
  const hook = events.find(({ reason }) => reason === 'FailedPreStopHook');
  const what = network
    ? "tear down the pod's network"
    : running.length > 0
      ? `stop ${running.join(', ')}`
      : 'finish removing the pod';
  return {
    cause,
    summary: `The kubelet ${failure ? 'cannot' : 'has yet to'} ${what}, although the grace period is over.`,
    evidence: [failure && eventLine(failure), hook && eventLine(hook), held, due],
    isNodeSide: failure !== undefined,
    advice: `${isRuntimeSilent ? "The node's container runtime does not answer: restart it, or replace the node" : `Check ${network ? 'the CNI pod' : 'the kubelet and hung mounts'} on the node`}. A forced delete clears the record, but does not mend the node or stop a process.`,
    step: network ? 'node-pods' : 'node',
  };
};
