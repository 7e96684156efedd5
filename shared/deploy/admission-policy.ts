// RBAC cannot limit a patch to some fields. This policy does, for podmedic's own requests and nobody else's.
import type { V1ValidatingAdmissionPolicySpec } from '@kubernetes/client-node';
import { type ActionName, ACTIONS, TRAITS } from '../model/action-traits.ts';
import { isRead } from '../model/kubernetes/grant.ts';
import type { Plain } from '../model/plain.ts';
import { ADMITTED_WRITES, VARIABLES } from './admitted-writes.ts';
import type { Labels, Manifest, RbacSubject } from './objects.ts';

const API = 'admissionregistration.k8s.io/v1';

const WRITES = ACTIONS.flatMap((action) => TRAITS[action].rights).filter((grant) => !isRead(grant));

/** `admitted` is an expression. The chart passes placeholders for all three. */
export function admissionSpec(
  subject: string,
  ownNamespace: string,
  admitted: string,
): Plain<V1ValidatingAdmissionPolicySpec> {
  const namespace = "request.?namespace.orValue('')";
  return {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [...new Set(WRITES.map(({ group }) => group))].map((group) => ({
        apiGroups: [group],
        apiVersions: ['v1'],
        operations: ['CREATE', 'UPDATE', 'DELETE'],
        resources: [...new Set(WRITES.filter((write) => write.group === group).map(({ resource }) => resource))],
      })),
    },
    matchConditions: [
      {
        name: 'is-podmedic',
        expression: `request.userInfo.username == '${subject}' || '${subject}' in request.userInfo.?groups.orValue([])`,
      },
    ],
    variables: VARIABLES,
    validations: [
      {
        expression: `!${namespace}.startsWith('kube-') && ${namespace} != '${ownNamespace}'`,
        message: 'podmedic may not write in a system namespace, or in its own',
        reason: 'Forbidden',
      },
      { expression: admitted, message: "none of podmedic's enabled actions makes such a change", reason: 'Forbidden' },
    ],
  };
}

export interface Confinement {
  readonly subject: RbacSubject;
  readonly ownNamespace: string;
  readonly actions: readonly ActionName[];
}

export function admissionPolicy(
  name: string,
  labels: Labels,
  { subject, ownNamespace, actions }: Confinement,
): Manifest[] {
  const who = subject.kind === 'Group' ? subject.name : `system:serviceaccount:${subject.namespace}:${subject.name}`;
  const admitted = ['false', ...new Set(actions.flatMap((action) => ADMITTED_WRITES[action]))].join(' || ');
  return [
    {
      apiVersion: API,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name, labels },
      spec: admissionSpec(who, ownNamespace, admitted),
    },
    {
      apiVersion: API,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name, labels },
      spec: { policyName: name, validationActions: ['Deny'] },
    },
  ];
}
