// The Helm release, Argo CD application or Flux object that a workload belongs to, by the marks that each tool leaves.
import { managersOf } from '../model/kubernetes/managed-fields.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { Trigger } from '../model/trigger.ts';
import { oneLine } from '../redaction/printable.ts';

function argoApplicationOf(object: KubeObject, marks: Readonly<Record<string, string>>): string | undefined {
  // Before 3.0 it tracks by a label that Helm charts set too. Its field manager tells.
  const isByLabel = managersOf(object).some(({ name }) => name.startsWith('argocd-'));
  const tracked = marks['argocd.argoproj.io/tracking-id']?.split(':')[0] ?? marks['argocd.argoproj.io/instance'];
  return tracked ?? (isByLabel ? marks['app.kubernetes.io/instance'] : undefined);
}

/** Flux installs through Helm, and is the one to tell, so Helm comes last. */
export function deployedBy(object: KubeObject): Trigger['managedBy'] {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const candidates = [
    ['Argo CD application', argoApplicationOf(object, marks), undefined],
    ['Flux HelmRelease', marks['helm.toolkit.fluxcd.io/name'], marks['helm.toolkit.fluxcd.io/namespace']],
    ['Flux Kustomization', marks['kustomize.toolkit.fluxcd.io/name'], marks['kustomize.toolkit.fluxcd.io/namespace']],
    ['Helm release', marks['meta.helm.sh/release-name'], marks['meta.helm.sh/release-namespace']],
  ] as const;
  const [kind, name, namespace] = candidates.find((candidate) => candidate[1]) ?? [];
  if (kind === undefined || name === undefined) return null;
  return { kind, namespace: namespace ? oneLine(namespace, 63) : null, name: oneLine(name, 253) };
}
