import * as z from 'zod';
import { count, flag, listOf, maybe, text, textMap } from './lenient.ts';
import { objectSchema } from './meta.ts';

export const serviceSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      type: text,
      clusterIP: text,
      selector: textMap,
      publishNotReadyAddresses: flag,
      ports: listOf(
        z.looseObject({
          name: text,
          port: count,
          protocol: text,
          targetPort: maybe(z.union([z.number(), z.string()])),
        }),
      ),
    }),
  ),
});
export type Service = z.infer<typeof serviceSchema>;

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export const endpointSliceSchema = objectSchema.extend({
  endpoints: listOf(z.looseObject({ conditions: maybe(z.looseObject({ ready: flag })) })),
});

export function selects({ spec }: Service, labels: Readonly<Record<string, string>> = {}): boolean {
  const wanted = Object.entries(spec?.selector ?? {});
  return wanted.length > 0 && wanted.every(([key, value]) => labels[key] === value);
}
