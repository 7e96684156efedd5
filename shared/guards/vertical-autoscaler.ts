import * as z from 'zod';
import { chosenEdit } from '../actions/chosen-edit.ts';
import { listOf, maybe, text, texts } from '../model/kubernetes/lenient.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { Patient } from '../model/view.ts';
import type { Guard } from './guard.ts';

const autoscalerSchema = z.object({
  spec: z.object({
    targetRef: z.object({ kind: text, name: text }),
    updatePolicy: maybe(z.object({ updateMode: text })),
    resourcePolicy: maybe(
      z.object({
        containerPolicies: listOf(z.object({ containerName: text, mode: text, controlledResources: texts })),
      }),
    ),
  }),
});

function setsMemory(autoscaler: KubeObject, { owners }: Patient, container: string): boolean {
  const { targetRef, updatePolicy, resourcePolicy } = autoscalerSchema.safeParse(autoscaler).data?.spec ?? {};
  const policies = resourcePolicy?.containerPolicies ?? [];
  const [own, general] = [container, '*'].map((name) => policies.find(({ containerName }) => containerName === name));
  const { mode, controlledResources = ['memory'] } = own ?? general ?? {};
  const isItsTarget = owners.some(({ ref }) => ref.kind === targetRef?.kind && ref.name === targetRef.name);
  return isItsTarget && updatePolicy?.updateMode !== 'Off' && mode !== 'Off' && controlledResources.includes('memory');
}

/** It raises memory after a kill too, and the two would feed on each other. */
export const verticalAutoscaler: Guard = (input) => {
  const edit = chosenEdit(input);
  if (!edit || 'code' in edit || !edit.sizing) return undefined;
  const autoscaler = input.view.memoryBounds?.autoscalers.find((one) => setsMemory(one, input.patient, edit.container));
  return (
    autoscaler && {
      code: 'vertical-autoscaler',
      reason: `VerticalPodAutoscaler/${autoscaler.metadata.name} sets the memory of ${edit.container}; raise its bounds`,
    }
  );
};
