// A failed Job, made again with its whole spec.
import { createHash } from 'node:crypto';
import { deployedBy } from '../diagnosis/deployed-by.ts';
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Attempt } from '../model/incident.ts';
import type { Job } from '../model/kubernetes/controller.ts';
import { applyPatch, type Patch } from '../model/kubernetes/strategic-patch.ts';
import { type RerunLineage, lineageOf, RERUN_LABEL } from '../model/rerun.ts';

/** The Job controller sets these for each Job anew. */
const CONTROLLERS_OWN = /^(?:batch\.kubernetes\.io\/)?(?:controller-uid|job-name|job-tracking)$/;

/** With these, a deploy tool would take the copy for its own, and prune it while it runs. */
const DEPLOY_TOOLS =
  /^(?:[\w.-]+\.)?(?:argoproj\.io|fluxcd\.io|helm\.sh)\/|^kubectl\.kubernetes\.io\/last-applied|^podmedic\/rerun/;

function without(map: Readonly<Record<string, string>> | undefined, ...unwanted: RegExp[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(map ?? {}).filter(([key]) => !unwanted.some((pattern) => pattern.test(key))),
  );
}

/** It is the same for every try at one failure, so that no two can both make a Job. Indexed pods add to it. */
export function nameOfRerun(failed: Job, { first }: RerunLineage): string {
  const stem = first.name.slice(0, 44).replace(/[.-]+$/, '');
  return `${stem}-rerun-${createHash('sha256').update(failed.metadata.uid).digest('hex').slice(0, 5)}`;
}

/** The copy is suspended. */
export function copyOf(failed: Job, { creates, fix }: Attempt): Patch {
  const { metadata } = failed;
  const { selector, manualSelector, template, ...spec } = failed.spec ?? {};
  const isTrackedByLabel = deployedBy(failed)?.kind === 'Argo CD application';
  const labels = without(metadata.labels, CONTROLLERS_OWN, DEPLOY_TOOLS, ...(isTrackedByLabel ? [/\/instance$/] : []));
  const copy = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: creates?.name,
      labels: { ...labels, [RERUN_LABEL]: lineageOf(failed)?.first.uid ?? metadata.uid },
      annotations: {
        ...without(metadata.annotations, CONTROLLERS_OWN, DEPLOY_TOOLS),
        [ANNOTATIONS.rerunOf]: creates?.lineage,
      },
      ownerReferences: metadata.ownerReferences,
    },
    spec: {
      ...spec,
      suspend: true,
      template: {
        ...template,
        metadata: { ...template?.metadata, labels: without(template?.metadata?.labels, CONTROLLERS_OWN) },
      },
    },
  };
  return applyPatch(copy, fix?.patch ?? {});
}
