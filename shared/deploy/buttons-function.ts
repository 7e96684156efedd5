// What the stack and the function behind Slack's buttons agree on.
import * as z from 'zod';
import type { Environment } from '../model/environment.ts';
import { jsonText } from '../model/json-text.ts';
import { type ButtonSettings, buttonsFor } from '../model/slack-buttons.ts';
import { parseFunctionEnvironment } from './function-environment.ts';
import type { Access } from './iam-access.ts';

export interface ButtonsFunctionSettings {
  readonly tableName: string;
  readonly buttons: ButtonSettings;
}

export const buttonsEnvironment = ({ tableName, buttons }: ButtonsFunctionSettings): Record<string, string> => ({
  PODMEDIC_TABLE: tableName,
  PODMEDIC_BUTTONS: JSON.stringify(buttons),
});

const environmentSchema = z.object({
  PODMEDIC_TABLE: z.string().min(1),
  PODMEDIC_BUTTONS: jsonText.pipe(buttonsFor('aws')),
  /** In place of https://slack.com/api/. The stack does not set it. */
  PODMEDIC_SLACK_API_URL: z.url().optional(),
});

export function parseButtonsEnvironment(env: Environment): ButtonsFunctionSettings & { readonly slackApiUrl?: string } {
  const data = parseFunctionEnvironment(environmentSchema, env);
  return { tableName: data.PODMEDIC_TABLE, buttons: data.PODMEDIC_BUTTONS, slackApiUrl: data.PODMEDIC_SLACK_API_URL };
}

/** The memory buys the CPU for a cold start within Slack's three seconds. */
export const BUTTONS_FUNCTION = { memoryMb: 1024, timeoutSeconds: 10 } as const;

/** Beside these: the right to read its two secrets. */
export const BUTTONS_ACCESS = {
  tableRead: ['dynamodb:GetItem'],
  tableWrite: ['dynamodb:PutItem'],
  writtenCollections: ['click'],
} as const satisfies Access;
