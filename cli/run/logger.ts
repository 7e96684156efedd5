import type { LogFields, Logger } from '../../shared/model/ports/telemetry.ts';
import { oneLine, printable } from '../../shared/redaction/printable.ts';

const LONGEST_VALUE = 2000;

function textLine(time: string, level: string, message: string, fields: LogFields): string {
  const { namespace, workload, cluster, ...rest } = fields;
  const subject = workload === undefined ? [] : [[namespace, workload].filter(Boolean).join('/')];
  const pairs = Object.entries(workload === undefined ? { namespace, ...rest } : rest).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${/^[^\s"]+$/.test(String(value)) ? String(value) : JSON.stringify(value)}`],
  );
  // Later lines are indented, so that no message can pass for a line of its own.
  const text = printable(message).replaceAll('\n', '\n    ');
  const safe = (parts: string[]): string[] => parts.map((part) => oneLine(part, LONGEST_VALUE));
  return [time, level.toUpperCase().padEnd(5), ...safe(subject), text, ...safe(pairs)].join(' ');
}

export function createLogger(format: 'text' | 'json', write: (line: string) => void): Logger {
  const at =
    (level: string) =>
    (message: string, fields: LogFields = {}): void => {
      const time = new Date().toISOString();
      const line =
        format === 'json'
          ? printable(JSON.stringify({ time, level, message, ...fields }))
          : textLine(time, level, message, fields);
      write(`${line}\n`);
    };
  return { info: at('info'), warn: at('warn'), error: at('error') };
}
