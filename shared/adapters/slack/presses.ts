// A press of a button, once it is known to come from Slack: who may, and what they are told.
import * as z from 'zod';
import { recordClick } from '../../engine/operator/clicks.ts';
import { ExpiringMap } from '../../engine/read/expiring-map.ts';
import { messageOf } from '../../model/errors.ts';
import { jsonText } from '../../model/json-text.ts';
import type { Table } from '../../model/ports/table.ts';
import type { Logger } from '../../model/ports/telemetry.ts';
import type { SecretReader } from '../../model/secret-source.ts';
import { BUTTONS, type ButtonSettings, buttonValueSchema } from '../../model/slack-buttons.ts';
import { type Clock, MINUTE } from '../../model/time.ts';
import { isWebAddress } from '../../model/web-address.ts';
import { cut, escaped, unfenced } from '../../notices/chat-text.ts';
import { oneLine } from '../../redaction/printable.ts';
import type { SlackOptions } from './call.ts';
import { membersOfGroup, respond } from './client.ts';
import { botTokenOf } from './credential.ts';

/** Slack allows some 20 of these calls a minute. Whoever leaves a group can press for this long after. */
const GROUPS_KEPT_FOR = MINUTE;

const pressSchema = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string().max(30), username: z.string().optional() }),
  response_url: z.string().optional(),
  actions: z.tuple([
    z.object({ action_id: z.enum(BUTTONS), action_ts: z.string(), value: jsonText.pipe(buttonValueSchema) }),
  ]),
});

export interface PressOptions extends SlackOptions {
  readonly settings: ButtonSettings;
  readonly readSecret: SecretReader;
  readonly table: Table;
  readonly clock: Clock;
  readonly log: Logger;
}

export class Presses {
  private readonly members = new ExpiringMap<readonly string[]>(GROUPS_KEPT_FOR, 100);

  constructor(private readonly options: PressOptions) {}

  /** Whatever is not a press of one of podmedic's buttons is passed over. */
  async take(payload: unknown): Promise<void> {
    const press = pressSchema.safeParse(payload).data;
    if (!press) return;
    const { table, clock, log } = this.options;
    const {
      user,
      actions: [{ action_id: button, action_ts: pressedAt, value }],
    } = press;
    const by =
      user.username === undefined ? `${user.id} in Slack` : `${oneLine(user.username, 80)} (${user.id} in Slack)`;
    const refusal = await this.whyNotAllowed(user.id);
    const { isRecorded, text } =
      refusal === undefined
        ? await recordClick(table, { button, ...value, by, at: clock() }, [user.id, button, pressedAt].join())
        : { isRecorded: false, text: `Nothing was changed: ${refusal}.` };
    log.info(isRecorded ? 'a button was pressed' : 'a press of a button changed nothing', {
      button,
      by,
      incident: value.incident,
    });
    if (text !== undefined && press.response_url !== undefined) await this.answer(press.response_url, text, isRecorded);
  }

  private async whyNotAllowed(user: string): Promise<string | undefined> {
    const {
      settings: { users = [], groups = [] },
      log,
    } = this.options;
    if (users.includes(user)) return undefined;
    const lists = await Promise.allSettled(groups.map((group) => this.membersOf(group)));
    if (lists.some((list) => list.status === 'fulfilled' && list.value.includes(user))) return undefined;
    const failure = lists.find((list) => list.status === 'rejected');
    if (!failure) return 'you are not among those who may press these buttons';
    log.error('a Slack user group could not be read, so its members cannot press buttons', {
      reason: messageOf(failure.reason),
    });
    return 'podmedic could not check your groups; try again, or use the command line';
  }

  private async membersOf(group: string): Promise<readonly string[]> {
    const { settings, readSecret, clock } = this.options;
    const known = this.members.get(group, clock());
    if (known) return known;
    const members = await membersOfGroup(await botTokenOf(settings.botToken ?? {}, readSecret), group, this.options);
    this.members.set(group, members, clock());
    return members;
  }

  /** The answer is a courtesy, and goes only to Slack. */
  private async answer(url: string, text: string, isPublic: boolean): Promise<void> {
    if (!isWebAddress(url)) return;
    const { origin } = new URL(url);
    const { apiUrl, log } = this.options;
    if (
      !/^https:\/\/hooks\.slack(-gov)?\.com$/.test(origin) &&
      (apiUrl === undefined || origin !== new URL(apiUrl).origin)
    )
      return;
    await respond(url, cut(escaped(unfenced(text)), 3000), isPublic, this.options).catch((error: unknown) => {
      log.warn('a press of a button could not be answered', { reason: messageOf(error) });
    });
  }
}
