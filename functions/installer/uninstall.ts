import { DEPLOYMENT_LABEL, ownerLabels } from '../../shared/deploy/exporter-manifests.ts';
import { type Manifest, selectorOf } from '../../shared/deploy/objects.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import type { ObjectType } from './object-api.ts';
import { persevere, type Session } from './session.ts';

const typesOf = (apiVersion: string, ...kinds: string[]): ObjectType[] => kinds.map((kind) => ({ apiVersion, kind }));

export const NAMESPACE: ObjectType = { apiVersion: 'v1', kind: 'Namespace' };

/** Every kind that any version of the installer has made, in the order in which to remove them. */
const INSTALLED = [
  ...typesOf('apps/v1', 'Deployment'),
  ...typesOf('rbac.authorization.k8s.io/v1', 'RoleBinding', 'ClusterRoleBinding', 'ClusterRole'),
  ...typesOf('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', 'ValidatingAdmissionPolicy'),
  ...typesOf('v1', 'ConfigMap', 'ServiceAccount'),
  NAMESPACE,
];

/** What someone may have put beside the exporter, and would lose with the namespace. */
const WORTH_KEEPING = [
  ...typesOf('v1', 'Pod', 'PersistentVolumeClaim', 'Service', 'ConfigMap', 'Secret'),
  ...typesOf('apps/v1', 'Deployment', 'StatefulSet', 'DaemonSet'),
  ...typesOf('batch/v1', 'Job', 'CronJob'),
];

/** Controllers copy these into every namespace. */
const NOT_A_COPY = 'metadata.name!=kube-root-ca.crt,metadata.name!=istio-ca-root-cert';

async function holdsOthers({ api, installation }: Session, namespace: string): Promise<boolean> {
  const query = { labelSelector: `${DEPLOYMENT_LABEL}!=${installation.deployment}`, fieldSelector: NOT_A_COPY };
  const found = await Promise.all(WORTH_KEEPING.map((type) => api.list(type, { ...query, namespace })));
  return found.flat().length > 0;
}

/** By label, so that it also finds what an earlier version or an earlier `namespace` left. */
export async function removeAllBut(session: Session, wanted: readonly Manifest[]): Promise<void> {
  const { api, installation, log } = session;
  const labelSelector = selectorOf(ownerLabels(installation.deployment, 'podmedic-installer'));
  for (const type of INSTALLED) {
    for (const object of await api.list(type, { labelSelector })) {
      const { name, namespace } = object;
      const isThis = ({ kind, metadata }: Manifest): boolean =>
        kind === type.kind && metadata.name === name && (metadata.namespace ?? '') === namespace;
      if (wanted.some(isThis)) continue;
      if (type === NAMESPACE && (await holdsOthers(session, name))) {
        log.warn('kept the namespace, as it holds objects that podmedic did not make', { namespace: name });
      } else {
        await api.delete(type, object);
        log.info('removed', { kind: type.kind, namespace, name });
      }
    }
  }
}

export async function uninstall(session: Session): Promise<void> {
  try {
    await persevere(session, () => removeAllBut(session, []));
  } catch (error) {
    throw new UserError(
      `${messageOf(error)} Try again once the installer can get in; docs/upgrading.md shows how to go on without it.`,
      { cause: error },
    );
  }
}
