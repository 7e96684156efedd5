import type { EvidenceLine } from '../../model/diagnosis.ts';
import { conditionOf } from '../../model/kubernetes/meta.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { SECOND } from '../../model/time.ts';
import { timeOf } from '../containers.ts';
import { bounded, type EventFacts, eventLine } from '../events.ts';
import { whyUnplaced } from '../placement/placement.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';

/** A scheduler that runs has looked at a pod well within this. */
const FIRST_LOOK = 5 * SECOND;
const cause = 'unschedulable';

/** Karpenter's Events have the same reason as the scheduler's. */
export function schedulersWord(pod: Pod, events: readonly EventFacts[]): EvidenceLine | undefined {
  const condition = conditionOf(pod, 'PodScheduled');
  if (pod.spec?.nodeName || pod.spec?.schedulingGates?.length || condition?.status === 'True') return undefined;
  const failures = events.filter(({ reason }) => reason === 'FailedScheduling');
  const event = failures.find(({ message }) => /nodes (?:are )?available/.test(message)) ?? failures[0];
  return (
    line('status', bounded(condition?.message)) ??
    (event && eventLine(event)) ??
    line('status', condition && (condition.reason ?? 'PodScheduled is False'))
  );
}

function noScheduler({ pod, now }: Subject): RuleResult | undefined {
  if (now - (timeOf(pod.metadata.creationTimestamp) ?? 0) < FIRST_LOOK) return undefined;
  const name = pod.spec?.schedulerName;
  const isOwn = name !== undefined && name !== 'default-scheduler';
  return {
    cause,
    subcause: 'no-scheduler',
    summary: `${isOwn ? `The scheduler ${name} has not` : 'No scheduler has'} looked at the pod.`,
    evidence: [
      line('status', 'It has no node, no PodScheduled condition and no Event from a scheduler'),
      line('spec', name && `schedulerName: ${name}`),
    ],
    blame: isOwn ? { ownField: 'schedulerName' } : undefined,
    advice: isOwn
      ? `Start the scheduler ${name}, or remove \`schedulerName\`.`
      : 'Get the scheduler running again. The pod is then placed by itself.',
    isBlocked: true,
    patient: true,
  };
}

export const unschedulable: Rule = (subject) => {
  const { pod, events } = subject;
  if (pod.spec?.nodeName) return undefined;
  const gates = pod.spec?.schedulingGates?.map(({ name }) => name).join(', ');
  if (gates) {
    return {
      cause,
      summary: `The pod is held back by the scheduling gate ${gates}.`,
      evidence: [line('spec', `schedulingGates: ${gates}`)],
      advice: 'Check the controller that set the gate: only it, or you, will remove it.',
      isBlocked: true,
    };
  }
  if (conditionOf(pod, 'PodScheduled')?.status === 'True') return undefined;
  const said = schedulersWord(pod, events);
  if (!said) return noScheduler(subject);

  const autoscaler = events.find(({ reason }) =>
    /^(?:NotTriggerScaleUp|TriggeredScaleUp|FailedScaleUp|Nominated)$/.test(reason),
  );
  return { cause, summary: '', ...whyUnplaced(pod, said.text), evidence: [said, autoscaler && eventLine(autoscaler)] };
};
