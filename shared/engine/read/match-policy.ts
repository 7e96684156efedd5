// From a diagnosis to the policy that owns it, and whether it is due.
import type { ClusterBounds } from '../../guards/guard.ts';
import type { Diagnosis } from '../../model/diagnosis.ts';
import { templateOf } from '../../model/kubernetes/controller.ts';
import { kindAndName, type KubeObject, type ObjectRef } from '../../model/kubernetes/meta.ts';
import type { PolicySet } from '../../model/policy.ts';
import type { Member, Patient } from '../../model/view.ts';
import { dueness } from '../../policy/due.ts';
import { findPolicy, type MatchTarget } from '../../policy/find-policy.ts';
import { effectiveMode } from '../../policy/mode.ts';
import { readOverrides } from '../../policy/overrides.ts';
import { annotatedChainOf } from './annotated-owners.ts';
import { isController } from './controllers.ts';

type Subject = Pick<Member, 'ref' | 'object' | 'owners'>;

const chainOf = ({ ref, owners }: Subject): ObjectRef[] => [ref, ...owners.map((owner) => owner.ref)];

export function matchTargetOf(subject: Subject, cluster: string, namespace?: KubeObject): MatchTarget {
  const chain = chainOf(subject);
  const { object } = subject;
  // A policy's labels are those of pods, so a controller stands for the pods that it would make.
  const ofPods = isController(object) ? templateOf(object)?.metadata : undefined;
  return {
    cluster,
    namespace: subject.ref.namespace,
    kinds: chain.map(({ kind }) => kind),
    name: (chain.at(-1) ?? subject.ref).name,
    labels: { ...object.metadata.labels, ...ofPods?.labels },
    ownerLabels: subject.owners.map((owner) => owner.object?.metadata.labels),
    annotations: [ofPods, ...annotatedChainOf(subject).map(({ metadata }) => metadata)].map(
      (metadata) => metadata?.annotations,
    ),
    namespaceLabels: namespace?.metadata.labels,
  };
}

export interface MatchInput {
  readonly policies: PolicySet;
  readonly cluster: ClusterBounds;
  readonly namespace: KubeObject | undefined;
  readonly now: number;
}

export function matchPolicy(
  subject: Subject,
  diagnoses: readonly [Diagnosis, ...Diagnosis[]],
  { policies, cluster, namespace, now }: MatchInput,
): Omit<Patient, keyof Member | 'observation'> {
  const overrides = readOverrides([...annotatedChainOf(subject), ...(namespace ? [namespace] : [])]);
  const common = { ignoredBy: overrides.ignoredBy, invalidAnnotation: overrides.invalid };

  const found = findPolicy(policies, matchTargetOf(subject, cluster.name, namespace), diagnoses);
  const isOff = found && effectiveMode(policies, found.policy, cluster.maxMode) === 'off';
  const ranked =
    found && !isOff
      ? found.diagnoses.map((diagnosis) => ({ diagnosis, dueness: dueness(found.policy, diagnosis, overrides, now) }))
      : [];
  const dueAt = ({ dueness: when }: (typeof ranked)[number]): number =>
    when.due ? 0 : (when.at ?? Number.MAX_SAFE_INTEGER);
  const [soonest] = ranked.sort((a, b) => dueAt(a) - dueAt(b));
  if (soonest) return { ...common, ...soonest, policy: found?.policy };

  const [diagnosis] = diagnoses;
  const reason = isOff ? 'the mode is off' : `no policy matches ${diagnosis.cause} in ${kindAndName(subject.ref)}`;
  return { ...common, diagnosis, dueness: { due: false, reason } };
}
