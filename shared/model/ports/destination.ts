import { UserError } from '../errors.ts';
import type { IncidentNotice, Notice } from '../notice.ts';

/** A message that can be replied to and edited. */
export interface Posted {
  readonly channel: string;
  readonly ts: string;
}

export type Message =
  | {
      readonly kind: 'notice';
      readonly notice: Notice;
      /** Newer news of the same incident has gone out before it. */
      readonly late: boolean;
      /** The last that the destination heard of the incident was that it is not resolved. */
      readonly isRaised?: boolean;
      /** The incident's first message. */
      readonly replyTo?: Posted;
    }
  /** Several notices as one message, oldest first. */
  | { readonly kind: 'digest'; readonly notices: readonly IncidentNotice[] }
  /** Makes an incident's first message show the state in `notice`. */
  | { readonly kind: 'edit'; readonly notice: IncidentNotice; readonly target: Posted };

export interface Destination {
  readonly name: string;
  /**
   * Programs get notices one by one. People get none that is quiet, and digests in place of a flood. A pager
   * gets them one by one, none that is quiet, and is told what it has heard.
   */
  readonly audience: 'people' | 'programs' | 'pager';
  /** It hears of an incident only once that has had one of these impacts. */
  readonly impact?: readonly string[];
  /** `picked`: the notices that name it. `default`: also those that name none. `all`: each, whatever it names. */
  readonly takes: 'picked' | 'default' | 'all';
  /** The channel as configured, if messages there can be replied to and edited. */
  readonly threadsIn?: string;
  /** Tries once, is over within SEND_TIMEOUT, and throws only DeliveryError. */
  send(message: Message): Promise<Posted | undefined>;
}

export const SEND_TIMEOUT = 40_000;

/** Its message holds no secret, and it has no `cause`, which might. */
export class DeliveryError extends Error {
  override name = 'DeliveryError';

  constructor(
    message: string,
    /** `message`: the destination works but refuses this one. `destination`: no message would get through now. */
    readonly fault: 'message' | 'destination',
    /** How long the destination asked us to wait. */
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}

/** A secret that cannot be read or used stops every message, as an outage does. */
export async function secretOrOutage<T>(read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new DeliveryError(error instanceof UserError ? error.message : 'the secret could not be read', 'destination');
  }
}
