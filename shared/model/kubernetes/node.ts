import * as z from 'zod';
import { flag, listOf, maybe, text, textMap } from './lenient.ts';
import { conditionSchema, objectSchema } from './meta.ts';

const taintSchema = z.looseObject({ key: z.string(), value: text, effect: text });
export type Taint = z.infer<typeof taintSchema>;

export const nodeSchema = objectSchema.extend({
  spec: maybe(z.looseObject({ unschedulable: flag, providerID: text, taints: listOf(taintSchema) })),
  status: maybe(
    z.looseObject({
      conditions: listOf(conditionSchema),
      allocatable: textMap,
      /** No field of the API's: it is the sum of its pods' requests, which `kubectl describe` adds. */
      requested: textMap,
    }),
  ),
});
export type KubeNode = z.infer<typeof nodeSchema>;
