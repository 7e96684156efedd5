// What the stack adds to its description in SSM for `doctor`.
import * as z from 'zod';
import {
  clusterSettingsSchema,
  groupDescriptionSchema,
  mainDescriptionSchema,
  parameterNames,
  parseParameter,
} from '../model/deployment.ts';
import { destinationsSchema } from '../model/destination.ts';
import { buttonsFor } from '../model/slack-buttons.ts';
import { clusterOptionsShape } from './settings.ts';

export const mainDetailsSchema = mainDescriptionSchema.extend({
  topicArn: z.string(),
  deadLetterQueueUrl: z.string(),
  maxConcurrency: z.number().optional(),
  destinations: z.array(destinationsSchema.element),
});
export type MainDetails = z.infer<typeof mainDetailsSchema>;

export const groupDetailsSchema = groupDescriptionSchema.extend({
  clusters: z.array(
    clusterSettingsSchema.extend({
      identity: clusterOptionsShape.identity.unwrap(),
      install: clusterOptionsShape.install.unwrap(),
      /** The first of `writeNamespaces`. All of them might not fit the parameter. */
      writesIn: z.string().optional(),
    }),
  ),
  roles: z.object({ remediate: z.string(), sweep: z.string() }),
  vpcId: z.string().optional(),
  sweepSeconds: z.number(),
});
export type GroupDetails = z.infer<typeof groupDetailsSchema>;

export const buttonsDetailsSchema = z.object({ version: z.literal(1), url: z.string(), settings: buttonsFor('aws') });

/** Undefined for a deployment with no buttons. `parameters` are SSM's, by name. */
export function buttonsOf({
  name,
  parameters,
}: {
  name: string;
  parameters: ReadonlyMap<string, string>;
}): z.infer<typeof buttonsDetailsSchema> | undefined {
  const parameter = parameterNames(name).buttons;
  const value = parameters.get(parameter);
  return value === undefined ? undefined : parseParameter(buttonsDetailsSchema, parameter, value);
}
