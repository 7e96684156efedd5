import type { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { putEvents } from '../../shared/adapters/aws/event-bridge.ts';
import { relayOutbox } from '../../shared/delivery/outbox.ts';
import { messageOf } from '../../shared/model/errors.ts';
import type { Notice } from '../../shared/model/notice.ts';
import { outcomeEventOf } from '../../shared/model/outcome-event.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';

export type Publish = (notices: Notice[]) => Promise<void>;

export const publishTo =
  (client: EventBridgeClient, bus: string): Publish =>
  (notices) => {
    const events = notices.map(outcomeEventOf);
    return putEvents(
      client,
      bus,
      events.map(({ source, 'detail-type': detailType, detail }) => ({ source, detailType, detail })),
    );
  };

/** Hands on notices that were just stored. It never throws: what stays in the outbox, the schedule relays. */
export const announcer =
  (table: Table, publish: Publish, log: Logger): Publish =>
  async (notices) => {
    try {
      await relayOutbox(table, publish, notices);
    } catch (error) {
      log.warn('notices stay in the outbox for now', { count: notices.length, error: messageOf(error) });
    }
  };
