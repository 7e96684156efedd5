import { conditionOf } from '../../model/kubernetes/meta.ts';
import { bounded, eventLine } from '../events.ts';
import { firstMatch } from '../patterns.ts';
import { line, type Rule, type RuleResult } from '../rule.ts';

type Obstacle = Pick<RuleResult, 'advice' | 'step' | 'newPodHelps'> & {
  readonly pattern: RegExp;
  readonly why: string;
};

/** The scheduler lists why each node fell out. Taints and selectors rule out some nodes in any cluster, so they go last. */
const OBSTACLES: readonly Obstacle[] = [
  {
    pattern: /PersistentVolumeClaim|VolumeBinding|persistent volumes to bind|not have enough free storage/i,
    why: 'its volume claim is missing or not bound',
    advice:
      'Check that the claim and its StorageClass exist, and that the CSI driver which provisions them is installed and allowed to.',
    step: 'claims',
  },
  {
    pattern: /volume node affinity conflict|no available volume zone|PersistentVolume's node affinity/,
    why: 'no node with room is in the zone of its volume',
    advice:
      "Add a node in the volume's zone. `volumeBindingMode: WaitForFirstConsumer` keeps new volumes where their pods can run.",
    step: 'claims',
  },
  {
    pattern: /Insufficient |Too many pods|exceed max volume count/,
    why: 'no node has room for it',
    advice: "Lower the pod's requests, or add a node that is large enough. If an autoscaler should have, read its log.",
  },
  {
    pattern: /free ports/,
    why: 'its host port is taken on every node that fits',
    advice:
      'Drop `hostPort` or `hostNetwork`, or run no more replicas than there are nodes, counting those of a rolling update.',
  },
  {
    pattern: /anti-affinity|pod affinity|topology spread/,
    why: 'its affinity or spread rules leave no node',
    advice: 'Add a node in another zone or host, or make the rule a preference.',
  },
  {
    pattern: /no nodes available|eks\.amazonaws\.com\/compute-type: fargate/,
    why: 'the cluster has no node for it',
    advice:
      'Add a node. On Fargate, a pod made before its profile was active stays with the default scheduler, and must be made again.',
    newPodHelps: 'maybe',
  },
  {
    pattern: /node affinity|node selector|taint|were unschedulable/,
    why: 'every node is cordoned, tainted or outside its node selector',
    advice: "Compare the pod's node selector, affinity and tolerations with the nodes' labels and taints.",
  },
];

export const unschedulable: Rule = ({ pod, events }) => {
  if (pod.spec?.nodeName) return undefined;
  const cause = 'unschedulable';
  const gates = pod.spec?.schedulingGates?.map(({ name }) => name).join(', ');
  if (gates) {
    return {
      cause,
      summary: `The pod is held back by the scheduling gate ${gates}.`,
      evidence: [line('spec', `schedulingGates: ${gates}`)],
      advice: 'Check the controller that set the gate: only it, or you, will remove it.',
    };
  }

  const condition = conditionOf(pod, 'PodScheduled');
  if (condition?.status === 'True') return undefined;
  const event = events.find(({ reason }) => reason === 'FailedScheduling');
  const said =
    line('status', bounded(condition?.message)) ?? (event && eventLine(event)) ?? line('status', condition?.reason);
  if (!said) {
    const scheduler = pod.spec?.schedulerName;
    if (!scheduler || scheduler === 'default-scheduler') return undefined;
    const evidence = [line('spec', `schedulerName: ${scheduler}`)];
    const advice = 'Check that a scheduler of that name is running.';
    return { cause, summary: `The scheduler ${scheduler} has not looked at the pod.`, evidence, advice, patient: true };
  }

  const { why, pattern, ...rest } = firstMatch(OBSTACLES, said.text.split(' preemption:')[0] ?? '') ?? {};
  const autoscaler = events.find(({ reason }) =>
    /^(?:NotTriggerScaleUp|TriggeredScaleUp|FailedScaleUp|Nominated)$/.test(reason),
  );
  return {
    cause,
    summary: `The pod cannot be scheduled${why ? `: ${why}` : ''}.`,
    evidence: [said, autoscaler && eventLine(autoscaler)],
    ...rest,
  };
};
