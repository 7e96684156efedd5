// All that says where notices go and what they offer. The deploy config and `run --destinations` share it.
import * as z from 'zod';
import { type DestinationConfig, destinationsFor } from './destination.ts';
import { type LinkSettings, linksShape } from './links.ts';
import type { Runtime } from './secret-source.ts';
import { type ButtonSettings, buttonsFor } from './slack-buttons.ts';
import { parseYaml } from './yaml-input.ts';

const settingsFor = (
  runtime: Runtime,
): z.ZodObject<{ slackButtons: z.ZodOptional<z.ZodType<ButtonSettings>> } & typeof linksShape> =>
  z.strictObject({
    ...linksShape,
    slackButtons: buttonsFor(runtime).describe('Who may answer from Slack.').optional(),
  });

/** For the deploy config, beside its `destinations`. */
export const presentationShape = settingsFor('aws').shape;

const destinations = z.preprocess((value): unknown => [value ?? []].flat(), destinationsFor('run'));
const fileSchema = settingsFor('run').extend({ version: z.literal(1).optional(), destinations });

export interface NoticeSettings extends LinkSettings {
  readonly destinations: readonly DestinationConfig[];
  readonly slackButtons?: ButtonSettings;
}

/** Throws an InvalidFileError that lists every problem. The whole file may be just the list. */
export const parseDestinationsFile = (text: string, fileName: string): NoticeSettings =>
  parseYaml(
    text,
    fileName,
    z.union([fileSchema, destinationsFor('run').transform((list) => ({ destinations: list }))]),
    {
      ifEmpty: 'write "destinations:" and a list, as in docs/notices.md',
    },
  );

/** What a message has beside its words. */
export interface Presentation extends LinkSettings {
  readonly hasButtons?: boolean;
  /** For a `run` in a pod: what `--in-cluster` takes to reach it. */
  readonly inCluster?: string;
}
