import { exporterManifests, ownerLabels } from '../../shared/deploy/exporter-manifests.ts';
import { UnavailableError } from '../../shared/model/errors.ts';
import { awaitExporter } from './rollout.ts';
import { persevere, type Session } from './session.ts';
import { NAMESPACE, removeAllBut } from './uninstall.ts';

/** A namespace that someone else made keeps its labels, and with them its Pod Security level. */
async function namespaceIsForeign({ api, installation: { namespace, deployment } }: Session): Promise<boolean> {
  const [found] = await api.list(NAMESPACE, { fieldSelector: `metadata.name=${namespace}` });
  if (!found) return false;
  const { labels, isBeingDeleted } = found;
  if (isBeingDeleted) {
    throw new UnavailableError(`the namespace ${namespace} is still being deleted; deploy again once it is gone`);
  }
  return Object.entries(ownerLabels(deployment, 'podmedic-installer')).some(([key, value]) => labels?.[key] !== value);
}

/** `onReached` is called before the first write: from then on, a rollback has something to remove. */
export async function install(session: Session, bundle: Uint8Array, onReached: () => void): Promise<void> {
  const { api, installation } = session;
  const manifests = exporterManifests(installation, bundle, 'podmedic-installer');
  await persevere(session, async () => {
    const foreign = await namespaceIsForeign(session);
    onReached();
    for (const manifest of manifests) {
      if (!(foreign && manifest.kind === NAMESPACE.kind)) await api.apply(manifest);
    }
  });
  await awaitExporter(session);
  // Only now: until the new exporter is ready, the old one may restart and need its code.
  await persevere(session, () => removeAllBut(session, manifests));
}
