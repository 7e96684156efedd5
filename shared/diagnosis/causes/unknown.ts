import { conditionOf } from '../../model/kubernetes/meta.ts';
import { eventLine } from '../events.ts';
import { describeExitCode, exitUnknown } from '../exit.ts';
import { line, type RuleResult, type Subject } from '../rule.ts';
import { logLines } from './crash.ts';

function unexplainedExit(subject: Subject): Pick<RuleResult, 'summary' | 'advice' | 'step'> {
  const { exit, who } = subject;
  const code = describeExitCode(exit?.exitCode);
  if (exitUnknown(exit)) {
    return {
      summary: `${who} was lost by the kubelet, as happens when a node restarts.`,
      advice: "Check the node's uptime and its container runtime.",
      step: 'node',
    };
  }
  if (exit?.exitCode === 0) {
    return {
      summary: `${who} exits 0, either by itself or because a probe had it stopped.`,
      advice: 'Only Events tell the two apart. Look for `Unhealthy` and `Killing` among them.',
    };
  }
  if (exit?.exitCode === 137 || exit?.exitCode === 143) {
    return {
      summary: `${who} ends with ${code}, and nothing says who sent it.`,
      advice:
        "Look for a failing liveness probe in Events, and for the OOM killer in the node's kernel log: it does not always show as `OOMKilled`.",
    };
  }
  return {
    summary: `${who} exits with ${code}, and the log of that run is not at hand.`,
    advice: 'Read the log of the run that failed. For saved input, `kubectl cluster-info dump` includes logs.',
    step: 'logs',
  };
}

/** The honest answer, with whatever a person would want to see first. */
export function unexplained(subject: Subject): RuleResult {
  const { pod, exit, events, containers, trouble } = subject;
  const warning = events.find(
    (event) => event.warning && !/^(?:BackOff|MissingClusterDNS|DNSConfigForming)$/.test(event.reason),
  );
  if (exit)
    return {
      cause: 'unknown',
      ...unexplainedExit(subject),
      evidence: [...logLines(subject), warning && eventLine(warning)],
    };

  const waiting = containers.find(({ status }) => status.state?.waiting);
  const ready = conditionOf(pod, 'Ready');
  const state = waiting && `${waiting.name}: ${waiting.status.state?.waiting?.reason ?? 'waiting'}`;
  const shown = events[0]?.reason === 'Pulling' ? events[0] : warning;
  const what =
    trouble.symptom === 'failed'
      ? 'has failed'
      : shown?.reason === 'Pulling'
        ? 'is still pulling an image'
        : 'is not ready';
  return {
    cause: 'unknown',
    summary: `The pod ${what}, and the evidence does not say why.`,
    evidence: [
      line('status', pod.status?.message ?? state ?? ready?.message ?? pod.status?.phase),
      shown && eventLine(shown),
    ],
  };
}
