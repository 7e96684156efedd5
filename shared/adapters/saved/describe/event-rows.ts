// The table of Events at the end of a description.
import { AGE, ageIn, type Fields } from './fields.ts';

export interface EventRow {
  readonly type: string;
  readonly reason: string;
  readonly message: string;
  readonly count: number;
  /** How long before the description it was first and last seen. Undefined where kubectl could not tell. */
  readonly firstAge: number | undefined;
  readonly age: number | undefined;
  readonly fieldPath: string | undefined;
}

const WHEN = String.raw`(?:${AGE}|<unknown>|<invalid>)`;
const PATH = String.raw`(?<fieldPath>spec\.\w{1,24}\{[\w.-]{1,63}\})`;
const FROM = String.raw`(?:[\w./-]{1,253}(?:, \S{1,253})?(?: {2,}|$)|(?:kubelet|default-scheduler|[\w-]{1,40}-controller)(?:, \S{1,253})? )`;
const KIND = String.raw`(?<type>Normal|Warning) +(?<reason>\S{1,128})`;

/** From 1.8 on, and before. */
const ROWS = [
  String.raw`^${KIND} +(?<age>${WHEN})(?: \(x(?<count>\d{1,9}) over (?<first>${WHEN})\))?(?: +|$)${FROM}?(?:${PATH}: )?(?<message>.*)`,
  String.raw`^(?<first>${WHEN}) +(?<age>${WHEN}) +(?<count>\d{1,9}) +\S.{0,320}? +(?:${PATH} +)?${KIND} *(?<message>.*)`,
].map((source) => new RegExp(source, 's'));

/** These quote what a program printed, which can run over several lines. */
const RUNS_ON = /^(?:Unhealthy|Failed)/;

/** Oldest first, as kubectl has them. */
export function eventRowsIn(fields: Fields): EventRow[] {
  const rows: EventRow[] = [];
  let isOpen = false;
  for (const line of fields.find('Events')?.below ?? []) {
    const text = line.trim().replace(/ {3,}/g, '  ');
    const found = ROWS.map((row) => row.exec(text)?.groups).find(Boolean);
    const last = rows.at(-1);
    if (found) {
      const { type = '', reason = '', message = '', count = '1', age, first = age, fieldPath } = found;
      rows.push({ type, reason, message, count: Number(count), age: ageIn(age), firstAge: ageIn(first), fieldPath });
    } else if (isOpen && last && text !== '' && last.message.length < 8192) {
      rows[rows.length - 1] = { ...last, message: `${last.message}\n${text}` };
    }
    isOpen = found ? RUNS_ON.test(found.reason ?? '') : isOpen && text !== '';
  }
  return rows;
}
