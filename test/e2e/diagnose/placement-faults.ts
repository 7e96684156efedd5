// One workload for each way of being refused a node, or a pod.
import { call, eventually } from '../../support/cluster/api.ts';
import { STOPPED_AT_GATE } from '../../support/cluster/admission.ts';
import { deployment, pod, running, SERVE } from '../../support/cluster/manifests.ts';
import type { Fault } from './three-ways.ts';

const HOSTNAME = 'kubernetes.io/hostname';
const object = (kind: string, name: string, rest: object = {}, apiVersion = 'v1') => ({
  ...{ apiVersion, kind, metadata: { name } },
  ...rest,
});

/** Nodes with no kubelet. Each keeps other pods off itself. */
const SPARE_NODES = {
  reserved: { spec: { taints: [{ key: 'team', value: 'ml', effect: 'NoSchedule' }] }, pods: 10 },
  draining: { spec: { unschedulable: true }, pods: 10 },
  packed: { spec: { taints: [{ key: 'packed', effect: 'NoSchedule' }] }, pods: 0 },
};

/** Returns the function that removes them. */
export async function addSpareNodes() {
  const nodes = Object.entries(SPARE_NODES);
  const reportReady = () =>
    Promise.all(
      nodes.map(([name, { pods }]) => {
        const room = { cpu: '2', memory: '4Gi', pods: String(pods) };
        const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
        const status = { capacity: room, allocatable: room, conditions };
        return call('PATCH', `/api/v1/nodes/${name}/status`, { status });
      }),
    );
  for (const [name, { spec }] of nodes) {
    await call('POST', '/api/v1/nodes', { metadata: { name, labels: { pool: name, [HOSTNAME]: name } }, spec });
  }
  await eventually(async () => {
    await reportReady();
    if (JSON.stringify(await call('GET', '/api/v1/nodes')).includes('not-ready')) throw new Error('still tainted');
  });
  const heartbeat = setInterval(() => void reportReady().catch(() => undefined), 5000);
  return async () => {
    clearInterval(heartbeat);
    for (const [name] of nodes) await call('DELETE', `/api/v1/nodes/${name}`);
  };
}

const unplaced = (subcause: string, spec: object, container: object = {}, more: object = {}): Fault => ({
  answer: `unschedulable/${subcause}`,
  objects: [deployment(subcause, running(SERVE, container, spec), more)],
});
const asking = (resource: string, amount: string) => ({ resources: { limits: { [resource]: amount } } });
const TWO = { replicas: 2 };
const own = (app: string) => ({ labelSelector: { matchLabels: { app } } });
const inZone = (zone: string) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }],
});

const volume = (name: string, spec: object = {}) =>
  object('PersistentVolume', name, {
    spec: {
      ...{ storageClassName: name, capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'] },
      ...{ hostPath: { path: '/tmp' }, ...spec },
    },
  });

function unbound(subcause: string, claim: object | undefined, ofVolume?: object, name = subcause): Fault {
  const spec = { storageClassName: name, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: name } }];
  return {
    answer: `unschedulable/${subcause}`,
    objects: [
      deployment(name, running(SERVE, { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes })),
      ...(ofVolume ? [volume(name, ofVolume)] : []),
      ...(claim ? [object('PersistentVolumeClaim', name, { spec: { ...spec, ...claim } })] : []),
    ],
  };
}

export const UNPLACED: Fault[] = [
  unplaced('cpu', {}, asking('cpu', '4000')),
  unplaced('memory', {}, asking('memory', '400Ti')),
  unplaced('other-resource', {}, asking('example.com/gpu', '1')),
  unplaced('too-many-pods', { nodeSelector: { pool: 'packed' }, tolerations: [{ key: 'packed', operator: 'Exists' }] }),
  unplaced('node-selector', { nodeSelector: { disk: 'ssd' } }),
  // The text hides the affinity, which could as well point at the cordoned node.
  {
    ...unplaced('node-affinity', {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: inZone('b') } },
    }),
    inText: 'unschedulable',
  },
  unplaced(
    'pod-affinity',
    {
      affinity: {
        podAntiAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: [{ ...own('pod-affinity'), topologyKey: HOSTNAME }],
        },
      },
    },
    {},
    TWO,
  ),
  unplaced('topology-spread', {
    topologySpreadConstraints: [
      { ...own('topology-spread'), maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' },
    ],
  }),
  unplaced('taint', { nodeSelector: { pool: 'reserved' } }),
  unplaced('cordoned', { nodeSelector: { pool: 'draining' } }),
  unplaced('host-port', {}, { ports: [{ containerPort: 80, hostPort: 18080 }] }, TWO),
  unplaced('no-scheduler', { schedulerName: 'batch-scheduler' }),
  {
    ...unbound('volume-zone', {}, { nodeAffinity: { required: inZone('b') } }),
    // A pod that the scheduler met before its claim was bound can keep that answer for minutes.
    async then(namespace) {
      const isOwn = ({ metadata }) => metadata.name.startsWith('volume-zone');
      await eventually(async () => {
        const claim = (await namespace.list('PersistentVolumeClaim')).find(isOwn);
        if (claim?.status.phase !== 'Bound') throw new Error('the claim of volume-zone is not bound');
      });
      for (const { metadata } of (await namespace.pods()).filter(isOwn)) await namespace.delete('Pod', metadata.name);
    },
  },
  unbound('claim-missing', undefined),
  unbound('storage-class', {}),
  unbound('claim-size', { resources: { requests: { storage: '5Gi' } } }, {}),
  unbound('claim-access-mode', {}, { accessModes: ['ReadOnlyMany'] }),
  {
    ...unbound('claim-selector', { selector: { matchLabels: { tier: 'gold' } } }, {}),
    inText: 'unschedulable/claim-size',
  },
  unbound('volume-taken', {}, { claimRef: { namespace: 'other', name: 'data', uid: 'of-a-deleted-claim' } }),
];

const refused = (subcause: string, spec: object, ...objects: object[]): Fault => ({
  answer: `cannot-create-pods/${subcause}`,
  namespace: `refused-${subcause}`,
  objects: [deployment(subcause, running(SERVE, asking('memory', '64Mi'), spec)), ...objects],
});

const ADMISSION = 'admissionregistration.k8s.io/v1';
const policy = object(
  'ValidatingAdmissionPolicy',
  'no-subdomains',
  {
    spec: {
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
      },
      validations: [{ expression: '!has(object.spec.subdomain)' }],
    },
  },
  ADMISSION,
);
const binding = object(
  'ValidatingAdmissionPolicyBinding',
  'no-subdomains',
  { spec: { policyName: 'no-subdomains', validationActions: ['Deny'] } },
  ADMISSION,
);

/** The API server takes a moment to apply a new rule, so the workload asks for its pod only once one is refused. */
function onceRefused({ objects: [workload, ...others], ...fault }: Fault): Fault {
  return {
    ...fault,
    objects: [{ ...workload, spec: { ...workload.spec, replicas: 0 } }, ...others],
    async then(namespace) {
      const path = `/api/v1/namespaces/${namespace.name}/pods?dryRun=All`;
      await eventually(async () => {
        const made = await call('POST', path, pod('trial', workload.spec.template.spec)).catch((error) => error);
        if (!(made instanceof Error) || made.message.includes('status unknown')) throw new Error('not yet refused');
      });
      await namespace.patch('Deployment', workload.metadata.name, { spec: { replicas: 1 } });
    },
  };
}

export const REFUSED: Fault[] = [
  refused('quota', {}, object('ResourceQuota', 'small', { spec: { hard: { 'limits.memory': '32Mi' } } })),
  refused(
    'limit-range',
    {},
    object('LimitRange', 'small', { spec: { limits: [{ type: 'Container', max: { memory: '32Mi' } }] } }),
  ),
  refused('service-account', { serviceAccountName: 'absent' }),
  refused(
    'pod-security',
    {},
    { kind: 'Namespace', metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } },
  ),
  refused('webhook', STOPPED_AT_GATE),
  refused('admission-policy', { subdomain: 'shop' }, policy, binding),
  refused('invalid-template', { priorityClassName: 'absent' }),
].map(onceRefused);
