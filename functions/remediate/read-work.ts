import { readExporterEvent } from '../../shared/model/exporter-event.ts';
import { jsonText } from '../../shared/model/json-text.ts';
import { type WorkMessage, workMessageSchema } from '../../shared/model/work-message.ts';

/** An event or a message of ours takes under 2 KB. */
const MAX_BODY = 64 * 1024;

export type QueuedWork =
  | WorkMessage
  | { readonly type: 'ignored'; readonly reason: string }
  | { readonly type: 'malformed'; readonly reason: string };

export function readWork(body: string): QueuedWork {
  if (body.length > MAX_BODY) return { type: 'malformed', reason: `it is longer than ${MAX_BODY} characters` };
  const json = jsonText.safeParse(body).data;
  if (typeof json !== 'object' || json === null) return { type: 'malformed', reason: 'it is not a JSON object' };

  // EventBridge always sets `source`, and lets no sender add a field beside it. So an exporter cannot pass its event
  // off as one of our own messages, which name their cluster freely.
  if ('source' in json) {
    const event = readExporterEvent(json);
    if (event.type === 'heartbeat') return { type: 'ignored', reason: 'it is a heartbeat' };
    return event.type === 'hint' ? { ...event, version: 1 } : event;
  }
  return (
    workMessageSchema.safeParse(json).data ?? { type: 'malformed', reason: 'it is no event or message of podmedic' }
  );
}
