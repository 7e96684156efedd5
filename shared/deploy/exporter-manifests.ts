// Everything that podmedic puts in an EKS cluster. The installer applies it, and `podmedic manifests` prints it.
import { gzipSync } from 'node:zlib';
import type { V1PodSpec } from '@kubernetes/client-node';
import type { Plain } from '../model/plain.ts';
import {
  EXPORTER_ENV,
  EXPORTER_GRACE_SECONDS,
  EXPORTER_NODE_FLAGS,
  EXPORTER_PORT,
  EXPORTER_RESOURCES,
} from './exporter-runtime.ts';
import { type ClusterCaller, digest, exporterAccountName, exporterName, groupName } from './names.ts';
import {
  CONTAINER_SECURITY,
  type Labels,
  type Manifest,
  NO_MESH,
  POD_SECURITY,
  probes,
  restrictedNamespace,
  roleAndBinding,
  scrapeAnnotations,
} from './objects.ts';
import { exporterRules, type PolicyRule, remediateRules, sweepRules } from './rbac.ts';
import { DEFAULT_IMAGE, type Installation } from './settings.ts';

/** The installer removes only what bears its own name, so objects that a GitOps tool has taken over stay. */
export type Manager = 'podmedic-installer' | 'podmedic-manifests';

export const DEPLOYMENT_LABEL = 'podmedic/deployment';

export const ownerLabels = (deployment: string, manager: Manager): Labels => ({
  'app.kubernetes.io/name': 'podmedic',
  'app.kubernetes.io/managed-by': manager,
  [DEPLOYMENT_LABEL]: deployment,
});

/** Leaves out `app.kubernetes.io/instance`, which Argo CD overwrites. */
export const exporterPodLabels = (deployment: string): Labels => ({
  'app.kubernetes.io/name': 'podmedic',
  'app.kubernetes.io/component': 'exporter',
  [DEPLOYMENT_LABEL]: deployment,
});

const UNPACK = `const fs = require('fs');
fs.writeFileSync('/app/exporter.mjs', require('zlib').gunzipSync(fs.readFileSync('/code/exporter.mjs.gz')));`;

function podSpec(installation: Installation, codeName: string): Plain<V1PodSpec> {
  const { deployment, cluster, region, identity, exporter } = installation;
  const image = exporter.image ?? DEFAULT_IMAGE;
  const env = {
    AWS_REGION: region,
    ...exporter.env,
    [EXPORTER_ENV.cluster]: cluster,
    [EXPORTER_ENV.eventBus]: deployment,
  };
  const common = {
    image,
    resources: EXPORTER_RESOURCES,
    securityContext: CONTAINER_SECURITY,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  return {
    serviceAccountName: exporterAccountName(deployment, identity),
    enableServiceLinks: false,
    terminationGracePeriodSeconds: EXPORTER_GRACE_SECONDS,
    securityContext: POD_SECURITY,
    nodeSelector: { 'kubernetes.io/os': 'linux', ...exporter.nodeSelector },
    tolerations: exporter.tolerations,
    priorityClassName: exporter.priorityClassName,
    imagePullSecrets: exporter.imagePullSecrets?.map((name) => ({ name })),
    initContainers: [
      {
        name: 'unpack',
        ...common,
        command: ['node', '-e', UNPACK],
        volumeMounts: [
          { name: 'code', mountPath: '/code', readOnly: true },
          { name: 'app', mountPath: '/app' },
        ],
      },
    ],
    containers: [
      {
        name: 'exporter',
        ...common,
        command: ['node', ...EXPORTER_NODE_FLAGS, '/app/exporter.mjs'],
        // With no role of its own, it must fail rather than borrow the node's.
        env: Object.entries({ AWS_EC2_METADATA_DISABLED: 'true', ...env }).map(([name, value]) => ({ name, value })),
        ...probes(EXPORTER_PORT),
        volumeMounts: [{ name: 'app', mountPath: '/app', readOnly: true }],
      },
    ],
    volumes: [
      { name: 'code', configMap: { name: codeName } },
      { name: 'app', emptyDir: { sizeLimit: '16Mi' } },
    ],
  };
}

/** In the order in which to apply them. `bundle` is the content of dist/exporter.mjs. */
export function exporterManifests(installation: Installation, bundle: Uint8Array, manager: Manager): Manifest[] {
  const { deployment, namespace, identity, roleArn } = installation;
  const name = exporterName(deployment);
  const account = { name: exporterAccountName(deployment, identity), namespace };
  const labels = ownerLabels(deployment, manager);
  const podLabels = exporterPodLabels(deployment);
  // Gzipped, it stays under the 256 KiB that a client-side apply can take. Named by content, it cannot change under a
  // running pod, and a new version rolls the Deployment.
  const code = gzipSync(bundle, { level: 9 });
  const codeName = `${name}-${digest(code, 10)}`;
  const forFunction = (caller: ClusterCaller, rules: PolicyRule[]): Manifest[] =>
    roleAndBinding(`${deployment}-${caller}`, labels, rules, { kind: 'Group', name: groupName(deployment, caller) });

  return [
    restrictedNamespace(namespace, labels),
    {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: {
        ...account,
        labels,
        annotations: identity === 'irsa' ? { 'eks.amazonaws.com/role-arn': roleArn } : undefined,
      },
    },
    ...roleAndBinding(name, labels, exporterRules(), { kind: 'ServiceAccount', ...account }),
    ...forFunction('remediate', remediateRules(installation)),
    ...forFunction('sweep', sweepRules()),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: codeName, namespace, labels },
      immutable: true,
      binaryData: { 'exporter.mjs.gz': code.toString('base64') },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace, labels },
      spec: {
        replicas: 1,
        revisionHistoryLimit: 1,
        // Two exporters at once only repeat some events. None at all would miss them.
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
        selector: { matchLabels: podLabels },
        template: {
          metadata: {
            labels: { ...podLabels, ...NO_MESH.labels },
            annotations: {
              ...NO_MESH.annotations,
              ...scrapeAnnotations(EXPORTER_PORT),
              'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
            },
          },
          spec: podSpec(installation, codeName),
        },
      },
    },
  ];
}
