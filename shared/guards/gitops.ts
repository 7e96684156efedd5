import { managersOf } from '../model/kubernetes/managed-fields.ts';
import { kindAndName, type KubeObject } from '../model/kubernetes/meta.ts';
import type { Guard } from './guard.ts';

// Argo CD before 3.0 tracks by app.kubernetes.io/instance, which Helm charts set too. Its field manager tells.
const TOOLS = [
  {
    name: 'Argo CD',
    keys: ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/instance'],
    managers: ['argocd-controller', 'argocd-application-controller'],
  },
  {
    name: 'Flux',
    keys: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name', 'fluxcd.io/sync-checksum'],
    managers: ['kustomize-controller', 'helm-controller'],
  },
];

function managingTool(object: KubeObject): string | undefined {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const writers = managersOf(object).map(({ name }) => name);
  return TOOLS.find(
    ({ keys, managers }) => keys.some((key) => key in marks) || managers.some((manager) => writers.includes(manager)),
  )?.name;
}

export const gitops: Guard = ({ action, view: { top, scope } }) => {
  const tool = top && action.isRevertedByGitOps ? managingTool(top) : undefined;
  return tool === undefined
    ? undefined
    : { code: 'gitops', reason: `${tool} manages ${kindAndName(scope)} and would put it back; change it in Git` };
};
