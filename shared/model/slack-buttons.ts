// Buttons in Slack: who may press them, and what a press says.
import * as z from 'zod';
import { oneOrMany } from './input/fields.ts';
import { type Runtime, secretSourceShape, sourceProblem } from './secret-source.ts';
import { HOUR } from './time.ts';

export const BUTTONS = ['approve', 'reject', 'acknowledge', 'pause'] as const;
export type Button = (typeof BUTTONS)[number];

/** For how long those two buttons hold. */
export const BUTTON_LASTS = { acknowledge: 4 * HOUR, pause: 2 * HOUR } as const;

/** A button's `value`. */
export const buttonValueSchema = z.object({ incident: z.string().max(64), request: z.string().max(64).optional() });

const ids = (pattern: RegExp, fix: string): z.ZodOptional<z.ZodType<string[]>> =>
  oneOrMany(z.string().regex(pattern, fix))
    .refine((list) => list.length <= 100, 'give at most 100, or use a group')
    .optional();

const buttonsSchema = z.strictObject({
  users: ids(/^[UW][A-Z0-9]{2,20}$/, 'give a member ID such as U012AB3CD, from "Copy member ID" in the profile'),
  groups: ids(/^S[A-Z0-9]{2,20}$/, "give a user group's ID such as S0614TZR7, and not its handle"),
  /** In AWS: the app's signing secret. For `run`: an app-level token, for Socket Mode. */
  ...secretSourceShape,
  /** With `groups`: a bot token that has the scope usergroups:read. */
  botToken: z.strictObject(secretSourceShape).optional(),
});
export type ButtonSettings = z.infer<typeof buttonsSchema>;

export const buttonsFor = (runtime: Runtime): z.ZodType<ButtonSettings> =>
  buttonsSchema.superRefine((settings, context) => {
    const { groups = [], botToken } = settings;
    const lacksToken =
      groups.length > 0 ? 'say where the bot token is, with which podmedic reads who is in those groups' : undefined;
    const problems = [
      [[], sourceProblem(settings, runtime)],
      [['botToken'], botToken ? sourceProblem(botToken, runtime) : lacksToken],
    ] as const;
    for (const [path, message] of problems)
      if (message !== undefined) context.addIssue({ code: 'custom', path: [...path], input: settings, message });
  });

/** With nobody to press them, there are none. */
export const buttonsInUse = (settings: ButtonSettings | undefined): ButtonSettings | undefined =>
  (settings?.users?.length ?? 0) + (settings?.groups?.length ?? 0) > 0 ? settings : undefined;
