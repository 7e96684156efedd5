// The manifest of the Slack app that has podmedic's buttons.
import * as z from 'zod';
import type { ButtonSettings } from '../../model/slack-buttons.ts';

const SCOPES = ['chat:write', 'incoming-webhook', 'usergroups:read'];

/** With no `requestUrl`, the app uses Socket Mode. */
export const appManifest = (requestUrl: string | undefined): object => ({
  display_information: { name: 'podmedic', description: 'Tells of stuck workloads, and asks before it treats them.' },
  features: { bot_user: { display_name: 'podmedic', always_online: false } },
  oauth_config: { scopes: { bot: SCOPES } },
  settings: {
    interactivity: { is_enabled: true, ...(requestUrl !== undefined && { request_url: requestUrl }) },
    socket_mode_enabled: requestUrl === undefined,
    token_rotation_enabled: false,
  },
});

export const appManifestSchema = z.object({
  oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()).optional() }).optional() }).optional(),
  settings: z.object({
    interactivity: z.object({ is_enabled: z.boolean().optional(), request_url: z.string().optional() }).optional(),
    socket_mode_enabled: z.boolean().optional(),
    token_rotation_enabled: z.boolean().optional(),
  }),
});

/** What keeps buttons from working in an app with this manifest. */
export function manifestProblems(
  { oauth_config, settings }: z.infer<typeof appManifestSchema>,
  requestUrl: string | undefined,
  { groups = [] }: ButtonSettings,
): string[] {
  const { interactivity, socket_mode_enabled: usesSockets = false } = settings;
  return [
    !interactivity?.is_enabled && 'interactivity is off',
    usesSockets !== (requestUrl === undefined) && `Socket Mode is ${usesSockets ? 'on' : 'off'}`,
    requestUrl !== undefined && interactivity?.request_url !== requestUrl && `its request URL is not ${requestUrl}`,
    groups.length > 0 &&
      !oauth_config?.scopes?.bot?.includes('usergroups:read') &&
      'it lacks the scope usergroups:read',
    settings.token_rotation_enabled === true && 'its tokens rotate, and podmedic does not renew them',
  ].filter((problem) => typeof problem === 'string');
}
