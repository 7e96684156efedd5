// Everything that podmedic puts in an EKS cluster. The installer applies it, and `podmedic manifests` prints it.
import type { V1PodSpec } from '@kubernetes/client-node';
import { parseQuantity } from '../model/kubernetes/quantity.ts';
import type { Plain } from '../model/plain.ts';
import { admissionPolicy } from './admission-policy.ts';
import { type ExporterCode, exporterCode } from './exporter-code.ts';
import {
  EXPORTER_ENV,
  EXPORTER_GRACE_SECONDS,
  EXPORTER_NODE_FLAGS,
  EXPORTER_PORT,
  EXPORTER_RESOURCES,
} from './exporter-runtime.ts';
import { exporterAccountName, exporterName, groupName } from './names.ts';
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
import { exporterRules, remediateRules, remediateRulesByScope, sweepRules } from './rbac.ts';
import type { ExporterChoices, Installation } from './settings.ts';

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

/** Where only one of the two is given, the other's default gives way, so that no request is above its limit. */
function resourcesOf({ resources: { requests, limits } = {} }: ExporterChoices): object {
  const { requests: leastAsked, limits: mostAllowed } = EXPORTER_RESOURCES;
  const memory = requests?.memory ?? limits?.memory;
  const isAbove = (amount: string): boolean => (parseQuantity(memory) ?? 0) > (parseQuantity(amount) ?? 0);
  return {
    requests: { ...leastAsked, ...(memory !== undefined && !isAbove(leastAsked.memory) && { memory }), ...requests },
    limits: { ...(isAbove(mostAllowed.memory) ? { memory } : mostAllowed), ...limits },
  };
}

function podSpec(installation: Installation, code: ExporterCode): Plain<V1PodSpec> {
  const { deployment, cluster, region, identity, exporter } = installation;
  const env = {
    AWS_REGION: region,
    ...exporter.env,
    [EXPORTER_ENV.cluster]: cluster,
    [EXPORTER_ENV.eventBus]: deployment,
  };
  const common = {
    image: code.image,
    resources: resourcesOf(exporter),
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
    initContainers: code.unpack && [{ ...code.unpack, ...common }],
    containers: [
      {
        name: 'exporter',
        ...common,
        command: ['node', ...EXPORTER_NODE_FLAGS, code.path],
        // With no role of its own, it must fail rather than borrow the node's.
        env: Object.entries({ AWS_EC2_METADATA_DISABLED: 'true', ...env }).map(([name, value]) => ({ name, value })),
        ...probes(EXPORTER_PORT),
        volumeMounts: code.volumeMounts,
      },
    ],
    volumes: code.volumes,
  };
}

/** The policy comes before the rights that it confines. */
function remediateObjects(installation: Installation, labels: Labels): Manifest[] {
  const { deployment, namespace, actions, maxMode, writeNamespaces } = installation;
  const name = `${deployment}-remediate`;
  const subject = { kind: 'Group', name: groupName(deployment, 'remediate') } as const;
  const policy = installation.admissionPolicy
    ? admissionPolicy(name, labels, { subject, ownNamespace: namespace, actions })
    : [];
  if (!writeNamespaces || maxMode !== 'enforce')
    return [...policy, ...roleAndBinding(name, labels, remediateRules(installation), subject)];
  const { everywhere, namespaced } = remediateRulesByScope(installation);
  return [
    ...policy,
    ...roleAndBinding(name, labels, everywhere, subject),
    ...roleAndBinding(`${name}-writes`, labels, namespaced, subject, writeNamespaces),
  ];
}

/** In the order in which to apply them. `bundle` is the content of dist/exporter.mjs. */
export function exporterManifests(installation: Installation, bundle: Uint8Array, manager: Manager): Manifest[] {
  const { deployment, namespace, identity, roleArn } = installation;
  const name = exporterName(deployment);
  const account = { name: exporterAccountName(deployment, identity), namespace };
  const labels = ownerLabels(deployment, manager);
  const podLabels = exporterPodLabels(deployment);
  const code = exporterCode(installation.exporter, bundle, { name, namespace, labels });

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
    ...remediateObjects(installation, labels),
    ...roleAndBinding(`${deployment}-sweep`, labels, sweepRules(), {
      kind: 'Group',
      name: groupName(deployment, 'sweep'),
    }),
    ...code.configMaps,
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace, labels: { ...installation.exporter.labels, ...labels } },
      spec: {
        replicas: 1,
        revisionHistoryLimit: 1,
        // Two exporters at once only repeat some events. None at all would miss them.
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
        selector: { matchLabels: podLabels },
        template: {
          metadata: {
            labels: { ...NO_MESH.labels, ...installation.exporter.labels, ...podLabels },
            annotations: {
              ...NO_MESH.annotations,
              ...scrapeAnnotations(EXPORTER_PORT),
              'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
            },
          },
          spec: podSpec(installation, code),
        },
      },
    },
  ];
}
