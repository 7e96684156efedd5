import * as z from 'zod';
import { notifyTickSchema } from '../../shared/deploy/notify-function.ts';
import { UserError } from '../../shared/model/errors.ts';
import { readExporterEvent } from '../../shared/model/exporter-event.ts';
import { jsonText } from '../../shared/model/json-text.ts';
import type { Notice } from '../../shared/model/notice.ts';
import { OUTCOME_SOURCE, outcomeEventSchema } from '../../shared/model/outcome-event.ts';

export type Input =
  | { readonly type: 'notice'; readonly notice: Notice }
  | { readonly type: 'heartbeat'; readonly cluster: string }
  | { readonly type: 'deliver' | 'measure' }
  | { readonly type: 'ignored' };

const objectSchema = jsonText.pipe(z.record(z.string(), z.unknown()));

/** Throws for a message that belongs in the dead-letter queue. */
export function readInput(body: string): Input {
  const event = objectSchema.safeParse(body).data;
  if (!event) throw new UserError('the message is not a JSON object');
  // An archive's replay would announce the past as news.
  if ('replay-name' in event) return { type: 'ignored' };

  if (event.source === OUTCOME_SOURCE) {
    const { data, error } = outcomeEventSchema.safeParse(event);
    if (data) return { type: 'notice', notice: data.detail };
    throw new UserError(
      `the outcome event is not valid at ${error.issues.map(({ path }) => path.join('.')).join(', ')}`,
    );
  }
  const tick = notifyTickSchema.safeParse(event).data;
  if (tick) return tick;

  const fromExporter = readExporterEvent(event);
  if (fromExporter.type === 'malformed') throw new UserError('the message is no outcome, heartbeat or schedule input');
  return fromExporter.type === 'heartbeat' ? fromExporter : { type: 'ignored' };
}
