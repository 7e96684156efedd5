// `podmedic run` as a pod, for a cluster that is not EKS or an account that wants no stack.
import type { V1Container } from '@kubernetes/client-node';
import type { ActionName } from '../model/action-traits.ts';
import type { Plain } from '../model/plain.ts';
import type { PolicySet } from '../model/policy.ts';
import { actionsUsed } from '../policy/lint.ts';
import { effectiveMode, withFlags } from '../policy/mode.ts';
import { IN_POD } from './in-pod.ts';
import {
  CONTAINER_SECURITY,
  type Manifest,
  NO_MESH,
  POD_SECURITY,
  probes,
  restrictedNamespace,
  roleAndBinding,
  scrapeAnnotations,
} from './objects.ts';
import { runRules } from './rbac.ts';

export interface RunSettings {
  readonly image: string;
  readonly namespace: string;
  /** What notices and policies call the cluster. */
  readonly cluster: string | undefined;
  readonly policies: { readonly text: string; readonly set: PolicySet };
  readonly enforce: boolean;
}

const NAME = 'podmedic';
const PORT = 8080;
const LABELS = { 'app.kubernetes.io/name': 'podmedic', 'app.kubernetes.io/component': 'run' };

/** The chart's pod has these too. */
export const RUN_POD = {
  port: PORT,
  state: IN_POD.state,
  labels: NO_MESH.labels,
  annotations: { ...NO_MESH.annotations, ...scrapeAnnotations(PORT) },
  securityContext: { ...POD_SECURITY, fsGroupChangePolicy: 'OnRootMismatch' },
  container: {
    ...probes(PORT),
    securityContext: CONTAINER_SECURITY,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  },
};

/** Only the policies that will enforce earn their actions a right. */
function enforcedActions({ policies, enforce }: RunSettings): ActionName[] {
  const { set } = withFlags(policies.set, { enforce });
  return actionsUsed({ ...set, policies: set.policies.filter((policy) => effectiveMode(set, policy) === 'enforce') });
}

function container({ image, namespace, cluster, enforce }: RunSettings, mayWrite: boolean): Plain<V1Container> {
  return {
    name: NAME,
    image,
    args: [
      'run',
      '--policies=/etc/podmedic/policies.yaml',
      `--state=${IN_POD.state}`,
      `--metrics-port=${PORT}`,
      ...(cluster === undefined ? [] : [`--cluster-name=${cluster}`]),
      ...(mayWrite ? [] : ['--dry-run']),
      ...(mayWrite && enforce ? ['--enforce'] : []),
    ],
    env: [
      { name: 'PODMEDIC_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
      { name: 'PODMEDIC_IN_CLUSTER', value: namespace },
    ],
    envFrom: [{ secretRef: { name: `${NAME}-slack`, optional: true } }],
    ...RUN_POD.container,
    resources: { requests: { cpu: '20m', memory: '160Mi' }, limits: { memory: '512Mi' } },

    volumeMounts: [
      { name: 'policies', mountPath: '/etc/podmedic', readOnly: true },
      { name: 'state', mountPath: '/var/lib/podmedic' },
    ],
  };
}

export function runManifests(settings: RunSettings): Manifest[] {
  const { namespace, policies } = settings;
  const enforced = enforcedActions(settings);
  const mayWrite = enforced.length > 0;
  const rules = runRules(actionsUsed(policies.set), enforced);
  const metadata = { name: NAME, namespace, labels: LABELS };
  return [
    restrictedNamespace(namespace, LABELS),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...roleAndBinding(`${namespace}-run`, LABELS, rules, { kind: 'ServiceAccount', name: NAME, namespace }),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'policies.yaml': policies.text } },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata,
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas: 1,
        // A second `run` on the same state folder is refused.
        strategy: { type: 'Recreate' },
        selector: { matchLabels: LABELS },
        template: {
          metadata: {
            labels: { ...LABELS, ...RUN_POD.labels },
            annotations: RUN_POD.annotations,
          },
          spec: {
            serviceAccountName: NAME,
            // A Service named podmedic would otherwise set PODMEDIC_PORT and its like.
            enableServiceLinks: false,
            securityContext: RUN_POD.securityContext,
            nodeSelector: { 'kubernetes.io/os': 'linux' },
            containers: [container(settings, mayWrite)],
            volumes: [
              { name: 'policies', configMap: { name: NAME } },
              { name: 'state', persistentVolumeClaim: { claimName: NAME } },
            ],
          },
        },
      },
    },
  ];
}
