import * as z from 'zod';
import { maybe, text, textMap, texts } from './lenient.ts';
import { objectSchema } from './meta.ts';
import { labelSelectorSchema, nodeSelectorSchema } from './selector.ts';

const both = { accessModes: texts, storageClassName: text, volumeMode: text };
const status = maybe(z.looseObject({ phase: text }));

export const claimSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      ...both,
      volumeName: text,
      selector: labelSelectorSchema,
      resources: maybe(z.looseObject({ requests: textMap })),
    }),
  ),
  status,
});
export type VolumeClaim = z.infer<typeof claimSchema>;

export const volumeSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      ...both,
      capacity: textMap,
      claimRef: maybe(z.looseObject({ namespace: text, name: text })),
      nodeAffinity: maybe(z.looseObject({ required: nodeSelectorSchema })),
    }),
  ),
  status,
});
export type PersistentVolume = z.infer<typeof volumeSchema>;

export const storageClassSchema = objectSchema.extend({ provisioner: text });
export type StorageClass = z.infer<typeof storageClassSchema>;
