// From an edit for a pod to a fix for the template that it was made from. Admission can leave the two far apart.
import { type Controller, templateOf } from '../model/kubernetes/controller.ts';
import { type Container, type Pod, podSchema } from '../model/kubernetes/pod.ts';
import type { Fix, SpecEdit } from '../model/remedy.ts';
import { safeLine } from '../redaction/text.ts';
import { memoryEdit } from './edits.ts';
import { portOf, PROBE_KINDS } from './probe-spec.ts';

export const containerNamed = (name: string, { spec }: Pick<Pod, 'spec'>): Container | undefined =>
  [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].find((container) => container.name === name);

/** The pod that the owner would make, before admission. */
export function podOfTemplate(owner: Controller | undefined): Pod | undefined {
  const template = owner && templateOf(owner);
  return template && podSchema.parse({ metadata: owner.metadata, spec: template.spec });
}

/** A service mesh points probes at its own proxy, so what they ask says nothing of the template's. */
const hasSameProbes = (made: Container, wanted: Container): boolean =>
  PROBE_KINDS.every((kind) => {
    const [own, original] = [made[`${kind}Probe`], wanted[`${kind}Probe`]];
    return !own || !original || portOf(own, made) === portOf(original, wanted);
  });

/** Undefined where the edit would be wrong in the template. */
export function fitToTemplate(
  edit: SpecEdit,
  pod: Pod | undefined,
  owner: Controller | undefined,
): SpecEdit | undefined {
  const template = podOfTemplate(owner);
  if (!template || !pod) return edit;
  // A webhook's container is in the pod and not in the template, where a patch would add it without an image.
  const wanted = containerNamed(edit.container, template);
  if (!wanted) return undefined;
  if (edit.name === 'startup-time' || edit.name === 'probe-port') {
    return hasSameProbes(containerNamed(edit.container, pod) ?? wanted, wanted) ? edit : undefined;
  }
  // A request that is left out follows the limit. One that we added would be above the limit of the next deploy.
  const { sizing } = edit;
  const stated = (sizing?.list === 'pod' ? template.spec : wanted)?.resources?.requests?.memory;
  return sizing && stated === undefined ? memoryEdit(edit.container, { ...sizing, withRequest: false }) : edit;
}

export function fixFor(kind: string, { name, summary, spec }: SpecEdit): Fix {
  const ofController = { spec: { template: { spec } } };
  const patch = kind === 'Pod' ? { spec } : kind === 'CronJob' ? { spec: { jobTemplate: ofController } } : ofController;
  return { name, summary: safeLine(summary, 400), patch };
}
