// The finer names of causes. docs/causes.md is made from this table.
const REFUSALS = {
  quota: 'A ResourceQuota is used up, or the pod does not state what it counts.',
  'limit-range': 'A request or limit is outside a LimitRange.',
  'service-account': 'The service account does not exist.',
  'pod-security': "The pod does not meet the namespace's Pod Security level.",
  webhook: 'An admission webhook refuses the pod, or does not answer.',
  'admission-policy': 'A ValidatingAdmissionPolicy refuses the pod.',
  'invalid-template': 'The API server finds the pod invalid, or its PriorityClass or RuntimeClass does not exist.',
} as const;

export const SUBCAUSES = {
  unschedulable: {
    cpu: 'No node that it may use has enough CPU left.',
    memory: 'No node that it may use has enough memory left.',
    'other-resource': 'The same for another resource, such as a GPU, local storage or volume attachments.',
    'too-many-pods': 'Each node that it may use runs as many pods as it can.',
    'node-selector': 'No node has the labels in its `nodeSelector`.',
    'node-affinity': 'No node meets its required node affinity.',
    'pod-affinity': "Its pod affinity or anti-affinity, or another pod's, leaves no node.",
    'topology-spread': 'A topology spread constraint leaves no node.',
    taint: 'The nodes that it could have bear a taint that it does not tolerate.',
    cordoned: 'The nodes that it could have are cordoned.',
    'host-port': 'Its host port is taken on every node that fits.',
    'no-scheduler': 'No scheduler has looked at it.',
    'stale-nomination': 'It is nominated to a node that is gone, so autoscalers pass it over.',
    'volume-zone': 'Its volume is in a zone or on a node where it cannot run.',
    'claim-missing': 'A claim that it mounts does not exist.',
    'storage-class': "Its claim's StorageClass is missing, has no volume, or has no working provisioner.",
    'claim-size': 'The free volumes are smaller than its claim.',
    'claim-access-mode': "The free volumes lack its claim's access mode.",
    'claim-selector': "The free volumes lack the labels in its claim's selector.",
    'volume-taken': 'The volume that would fit belongs to another claim or pod.',
  },
  'probe-failed': {
    'wrong-port': 'The program does not listen where the probe asks.',
    'wrong-protocol': 'The port speaks another protocol than the probe.',
    'wrong-path': "The server answers, but does not serve the probe's path.",
    'slow-start': 'The probe stops the program before it has started.',
    'too-slow': 'It answers, but late.',
    unhealthy: 'It answers no.',
    'readiness-gate': 'The containers are ready, and a readiness gate is not.',
  },
  'app-error': {
    'config-invalid': 'A setting, flag or configuration file is missing or wrong.',
    'credentials-rejected': 'A service refuses its password or token.',
    'aws-access-denied': "AWS refuses the pod's identity, or it has none.",
    'kubernetes-forbidden': "The API server refuses the pod's service account.",
    'module-missing': 'A module or class that it loads is not in the image.',
    migration: "The database's schema is not the one that the program needs, or a migration fails.",
    'port-in-use': 'Its port is taken.',
    'data-on-volume': 'The data on a volume that outlives the pod is damaged, locked or of another version.',
    'emptydir-leftover': 'An earlier run left a lock or a file in an `emptyDir`.',
  },
  'dependency-unreachable': {
    'no-endpoints': 'The Service that it calls has no Ready pod.',
    'no-such-service': 'The Service that it calls does not exist.',
    'wrong-port': 'The Service does not have the port that it calls, or sends that port where no pod listens.',
    dns: 'The name cannot be resolved.',
    overloaded: 'The service answers that it has no connection to spare.',
  },
  'out-of-memory': {
    limit: 'The kernel killed it at its memory limit.',
    heap: "It met its runtime's own ceiling.",
    node: 'It has no limit, and its node ran out.',
    'pod-full': "Memory that earlier runs left behind fills the pod's limit.",
  },
  'cannot-create-pods': REFUSALS,
  'job-cannot-create-pods': REFUSALS,
} as const;

export const ANY_CAUSE = {
  'outdated-pod': 'Its controller has a newer template, and will not replace it.',
  'bad-node':
    "Pods of two or more workloads fail on its node, for a cause on the node's side, while other nodes start pods well.",
} as const;

type Table = typeof SUBCAUSES;
export type Subcause = { [C in keyof Table]: keyof Table[C] }[keyof Table] | keyof typeof ANY_CAUSE;

/** Each with its meaning. Those that any cause can have are left out. */
export const ownSubcausesOf = (cause: string): Readonly<Record<string, string>> =>
  Object.hasOwn(SUBCAUSES, cause) ? SUBCAUSES[cause as keyof Table] : {};

export const subcausesOf = (cause: string): Subcause[] =>
  Object.keys({ ...ownSubcausesOf(cause), ...ANY_CAUSE }) as Subcause[];

/** As in `unschedulable/taint`. */
export const fullCause = ({ cause, subcause }: { cause: string; subcause?: string | null }): string =>
  subcause ? `${cause}/${subcause}` : cause;
