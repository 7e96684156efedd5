// The parts that the exporter's manifests and those of `podmedic run` have in common.
import type {
  V1ClusterRole,
  V1ClusterRoleBinding,
  V1ConfigMap,
  V1Container,
  V1Deployment,
  V1Namespace,
  V1ObjectMeta,
  V1PersistentVolumeClaim,
  V1PodSecurityContext,
  V1RoleBinding,
  V1SecurityContext,
  V1ServiceAccount,
  V1ValidatingAdmissionPolicy,
  V1ValidatingAdmissionPolicyBinding,
} from '@kubernetes/client-node';
import { stringify } from 'yaml';
import type { Plain } from '../model/plain.ts';
import type { PolicyRule } from './rbac.ts';

export type Labels = Readonly<Record<string, string>>;

type Named<Kind extends string, Fields> = Omit<Plain<Fields>, 'metadata'> & {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: Plain<V1ObjectMeta> & { readonly name: string; readonly labels: Labels };
};

export type Manifest =
  | Named<'Namespace', V1Namespace>
  | Named<'ServiceAccount', V1ServiceAccount>
  | Named<'ClusterRole', V1ClusterRole>
  | Named<'ClusterRoleBinding', V1ClusterRoleBinding>
  | Named<'RoleBinding', V1RoleBinding>
  | Named<'ValidatingAdmissionPolicy', V1ValidatingAdmissionPolicy>
  | Named<'ValidatingAdmissionPolicyBinding', V1ValidatingAdmissionPolicyBinding>
  | Named<'ConfigMap', V1ConfigMap>
  | Named<'PersistentVolumeClaim', V1PersistentVolumeClaim>
  | Named<'Deployment', V1Deployment>;

export const selectorOf = (labels: Labels): string =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join();

const RBAC = 'rbac.authorization.k8s.io';

export type RbacSubject = { kind: 'ServiceAccount'; name: string; namespace: string } | { kind: 'Group'; name: string };

/** With `namespaces`, the role is bound in those alone. */
export function roleAndBinding(
  name: string,
  labels: Labels,
  rules: PolicyRule[],
  subject: RbacSubject,
  namespaces?: readonly string[],
): Manifest[] {
  const apiVersion = `${RBAC}/v1`;
  const link = {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [subject.kind === 'Group' ? { apiGroup: RBAC, ...subject } : subject],
  };
  const bindings: Manifest[] = namespaces
    ? [...new Set(namespaces)].map((namespace) => ({
        apiVersion,
        kind: 'RoleBinding',
        metadata: { name, namespace, labels },
        ...link,
      }))
    : [{ apiVersion, kind: 'ClusterRoleBinding', metadata: { name, labels }, ...link }];
  return [{ apiVersion, kind: 'ClusterRole', metadata: { name, labels }, rules }, ...bindings];
}

export const restrictedNamespace = (name: string, labels: Labels): Manifest => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels: { ...labels, 'pod-security.kubernetes.io/enforce': 'restricted' } },
});

/** A mesh's init container breaks the restricted level, and a broken mesh is one of the things that podmedic reports. */
export const NO_MESH = {
  labels: {
    'sidecar.istio.io/inject': 'false',
    'istio.io/dataplane-mode': 'none',
    'kuma.io/sidecar-injection': 'disabled',
  },
  annotations: {
    'linkerd.io/inject': 'disabled',
    'consul.hashicorp.com/connect-inject': 'false',
    'appmesh.k8s.aws/sidecarInjectorWebhook': 'disabled',
  },
};

/** 1000 is the `node` user of the official images. The group lets it read the token that EKS mounts. */
export const POD_SECURITY: Plain<V1PodSecurityContext> = {
  runAsNonRoot: true,
  runAsUser: 1000,
  runAsGroup: 1000,
  fsGroup: 1000,
  seccompProfile: { type: 'RuntimeDefault' },
};

export const CONTAINER_SECURITY: Plain<V1SecurityContext> = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};

export const probes = (port: number): Pick<Plain<V1Container>, 'ports' | 'readinessProbe' | 'livenessProbe'> => ({
  ports: [{ name: 'metrics', containerPort: port }],
  readinessProbe: { httpGet: { path: '/readyz', port: 'metrics' }, periodSeconds: 5, timeoutSeconds: 5 },
  livenessProbe: {
    httpGet: { path: '/healthz', port: 'metrics' },
    periodSeconds: 20,
    timeoutSeconds: 10,
    failureThreshold: 6,
  },
});

export const scrapeAnnotations = (port: number): Labels => ({
  'prometheus.io/scrape': 'true',
  'prometheus.io/port': String(port),
});

/** Written for YAML 1.1, which kubectl reads: there, a bare `on` or `no` is a boolean. */
export const toYaml = (manifests: readonly Manifest[]): string =>
  manifests
    .map((manifest) =>
      stringify(manifest, { compat: 'yaml-1.1', singleQuote: true, lineWidth: 0, aliasDuplicateObjects: false }),
    )
    .join('---\n');
