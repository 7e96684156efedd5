// The two JSON streams of an API server, read one object at a time, whatever the order of fields or the white space.
import {
  INCOMPLETE,
  MalformedError,
  membersOf,
  type RawObject,
  readKey,
  readObject,
  skipSpace,
  textMember,
  unexpected,
  valueEnd,
} from './json-scan.ts';

/** In characters. etcd stores objects of up to 1.5 MiB, which escaping can make six times as long. */
export const MAX_OBJECT_LENGTH = 16 * 1024 * 1024;

/** An object that is cut by the end of the text is scanned again, so a list is scanned in pieces of many objects. */
const LIST_PIECE = 48 * 1024;

function checkLength(pending: string): void {
  if (pending.length > MAX_OBJECT_LENGTH) throw new MalformedError('one object is larger than 16 MiB');
}

export interface ListEnd {
  readonly resourceVersion?: string;
  readonly continueToken?: string;
}

export class ListSplitter {
  #pending = '';
  #scanAt: number;
  #place: 'before' | 'member' | 'after-member' | 'item' | 'after-item' | 'after' = 'before';
  #hasItems = false;
  #end: ListEnd = {};

  constructor(
    private readonly onItem: (item: RawObject) => void,
    private readonly piece = LIST_PIECE,
  ) {
    this.#scanAt = piece;
  }

  push(text: string): void {
    if (text.length >= this.piece && this.#pending !== '') this.#join(text);
    else this.#pending += text;
    if (this.#pending.length >= this.#scanAt) this.#scan();
  }

  /** Joining two strings copies both. So the object that was cut is joined only to the start of a long text. */
  #join(text: string): void {
    const joint = Math.ceil(this.piece / 4);
    this.#pending += text.slice(0, joint);
    // A huge object must not be scanned again for every chunk.
    if (this.#pending.length <= this.piece) this.#scan();
    const unread = this.#pending.length;
    this.#pending = unread <= joint ? text.slice(joint - unread) : this.#pending + text.slice(joint);
  }

  /** Throws unless the whole list has come: a cut one must not pass for a short one. */
  end(): ListEnd {
    this.#scan();
    if (this.#place !== 'after') throw new MalformedError('the list ends early');
    if (!this.#hasItems) throw new MalformedError('it is not a list');
    return this.#end;
  }

  #scan(): void {
    const text = this.#pending;
    let at = skipSpace(text, 0);
    while (at < text.length) {
      const next = this.#step(text, at);
      if (next === INCOMPLETE) break;
      at = skipSpace(text, next);
    }
    this.#pending = text.slice(at);
    checkLength(this.#pending);
    // Doubling keeps the work on one huge object linear.
    this.#scanAt = Math.min(Math.max(this.piece, 2 * this.#pending.length), MAX_OBJECT_LENGTH + 1);
  }

  #step(text: string, at: number): number {
    const next = text[at];
    const place = this.#place;
    if (place === 'item' && next !== ']') {
      const item = readObject(text, at);
      if (!item) return INCOMPLETE;
      this.#place = 'after-item';
      this.onItem(item.members);
      return item.end;
    }
    if (place === 'member' && next !== '}') return this.#member(text, at);

    if (place === 'after-item' && next === ',') this.#place = 'item';
    else if ((place === 'item' || place === 'after-item') && next === ']') this.#place = 'after-member';
    else if ((place === 'before' && next === '{') || (place === 'after-member' && next === ',')) this.#place = 'member';
    else if ((place === 'member' || place === 'after-member') && next === '}') this.#place = 'after';
    else throw unexpected(text, at);
    return at + 1;
  }

  #member(text: string, at: number): number {
    const member = readKey(text, at);
    if (!member) return INCOMPLETE;
    const { key, valueAt } = member;
    if (key === 'items' && text[valueAt] === '[') {
      this.#hasItems = true;
      this.#place = 'item';
      return valueAt + 1;
    }
    const end = valueEnd(text, valueAt);
    if (end === INCOMPLETE) return INCOMPLETE;
    const value = text.slice(valueAt, end);
    if (key === 'items') this.#hasItems = value === 'null';
    if (key === 'metadata') {
      const metadata = membersOf(value);
      this.#end = {
        resourceVersion: textMember(metadata, 'resourceVersion'),
        continueToken: textMember(metadata, 'continue'),
      };
    }
    this.#place = 'after-member';
    return end;
  }
}

export interface WatchEvent {
  readonly type: string;
  readonly object: RawObject;
}

export class WatchSplitter {
  #pending = '';
  /** How much of `pending` has been scanned in vain, counting each time. */
  #wasted = 0;

  constructor(private readonly onEvent: (event: WatchEvent) => void) {}

  push(more: string): void {
    this.#pending += more;
    // An event must be handed on as soon as it is whole, so scanning cannot wait for a piece to fill. But a huge event
    // would be scanned again for every chunk: once that adds up, wait for the line end that servers put after each.
    if (this.#wasted < 1024 * 1024 || more.includes('\n')) this.#scan();
    checkLength(this.#pending);
  }

  /** Throws if the stream ends inside an event. */
  end(): void {
    this.#scan();
    if (this.#pending !== '') throw new MalformedError('the stream ends inside an event');
  }

  #scan(): void {
    const text = this.#pending;
    let at = skipSpace(text, 0);
    while (at < text.length) {
      const event = readObject(text, at);
      if (!event) break;
      at = skipSpace(text, event.end);
      this.#wasted = 0;
      const type = textMember(event.members, 'type');
      if (type === undefined) throw new MalformedError('an event has no type');
      this.onEvent({ type, object: membersOf(event.members.get('object')) });
    }
    this.#pending = text.slice(at);
    this.#wasted += this.#pending.length;
  }
}
