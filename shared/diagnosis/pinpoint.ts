// From a diagnosis of one object to the exact fault and its remedy, by what lies around that object.
import { type Diagnosis, type Observation, podObserved, type Relatives } from '../model/diagnosis.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import type { Fix } from '../model/remedy.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { badNode } from './bad-node.ts';
import { schedulersWord } from './causes/scheduling.ts';
import { amend, targetOf } from './conclude.ts';
import { containersOf } from './containers.ts';
import { whyUnreachable } from './dependency.ts';
import { happeningsOf } from './events.ts';
import { inContext } from './next-step.ts';
import { outdatedPod } from './outdated.ts';
import { whyUnplacedAmong } from './placement/placement.ts';
import type { Release } from './release.ts';
import { mayBeTheRelease, remedyOf } from './remedy.ts';
import type { Refinement } from './rule.ts';
import type { Surroundings } from './surroundings.ts';
import { fieldsChanged } from './template-diff.ts';
import { fitToTemplate, fixFor } from './template-fix.ts';

export interface Setting {
  readonly around: Surroundings;
  readonly relatives: Relatives;
  /** Of the top owner, if that is a built-in kind. */
  readonly kind: string | undefined;
  /** The release with which this trouble began. It can cost a request, so it is asked for last. */
  readonly release: (diagnosis: Diagnosis) => Promise<Release | undefined>;
  /** The kubeconfig context that a command to paste should name. */
  readonly context?: string;
  readonly now: number;
}

async function lookBeyond(
  diagnosis: Diagnosis,
  observation: Observation,
  { around, relatives, now }: Setting,
): Promise<Refinement | undefined> {
  const { pod, events = [] } = podObserved(observation) ?? {};
  if (!pod) return undefined;
  const outdated = outdatedPod(pod, diagnosis, relatives, now);
  if (outdated) return outdated;
  const said = diagnosis.cause === 'unschedulable' ? schedulersWord(pod, happeningsOf(events)) : undefined;
  if (said) return whyUnplacedAmong(pod, said.text, around);
  const container = containersOf(pod).find(({ name }) => name === diagnosis.container);
  // What is wrong with a Service now says nothing of a Job that failed hours ago.
  if (diagnosis.call && diagnosis.symptom !== 'job-failed')
    return whyUnreachable(pod, container?.spec, diagnosis.call, around);
  return badNode(pod, diagnosis, around, now);
}

function fixOf({ edit }: Diagnosis, pod: Pod | undefined, { kind, relatives }: Setting): Fix | undefined {
  const fitted = edit && fitToTemplate(edit, pod, relatives.top);
  return fitted && kind !== undefined && kind !== 'Node' ? fixFor(kind, fitted) : undefined;
}

/** An older pod can go on serving, on connections that it made before its database went away. */
function canRollBack({ cause, subcause, isBlocked }: Diagnosis, release: Release | undefined): boolean {
  if (!release?.isCurrent || !release.lastGood) return false;
  const changed = (pattern: RegExp): boolean => fieldsChanged(release.templates).some(({ path }) => pattern.test(path));
  if (subcause === 'no-scheduler') return changed(/^schedulerName$/);
  if (subcause === 'no-endpoints') return release.lastGoodServes && changed(/\.(?:env|envFrom|args|command)\b/);
  const waitsForService = cause === 'dependency-unreachable' || (cause === 'probe-failed' && isBlocked);
  return !waitsForService || release.lastGoodServes;
}

export async function pinpoint(diagnosis: Diagnosis, observation: Observation, setting: Setting): Promise<Diagnosis> {
  const { pod } = podObserved(observation) ?? {};
  const refinement = await lookBeyond(diagnosis, observation, setting);
  const target = pod && { ...targetOf(pod), kind: 'pod', node: pod.spec?.nodeName };
  const exact = refinement && target ? amend(diagnosis, refinement, target, secretValuesOf([pod])) : diagnosis;
  const isSettled = exact.remedy === 'new-pod' || exact.remedy === 'other-node';
  const fix = isSettled ? undefined : fixOf(exact, pod, setting);
  const release = !isSettled && mayBeTheRelease(exact) ? await setting.release(exact) : undefined;
  const found = { ...exact, ...(fix && { fix }), command: inContext(exact.command, setting.context) };
  return { ...found, remedy: remedyOf(found, canRollBack(exact, release)) };
}
