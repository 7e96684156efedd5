// The logs of saved input: those in a dump or a paste, and files that are read only when they are asked for.
import { createReadStream } from 'node:fs';
import { sep } from 'node:path';
import { LOG_TAIL } from '../../diagnosis/subject.ts';
import { decodeStream } from '../files/decode.ts';

export interface LogName {
  /** For a file, the folder above its pod's, which need not be a namespace. */
  readonly namespace?: string;
  readonly pod: string;
  /** Absent: the pod's first. */
  readonly container?: string;
  readonly previous: boolean;
}

/** Of a larger file only the end is read, as UTF-8. */
const READ_WHOLE = 16 * LOG_TAIL;
/** What `kubectl logs --timestamps` puts before each line. */
const STAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(?:Z|[+-]\d\d:\d\d) ?/gm;

/** For `NAMESPACE/POD/CONTAINER.log` and `CONTAINER-previous.log`. */
export function logNameOf(path: string): LogName {
  const [file = '', pod = '', namespace] = path.split(sep).reverse();
  const container = file.replace(/(?:-previous)?\.log$/i, '');
  return { namespace, pod, container, previous: /-previous\.log$/i.test(file) };
}

/** One character more than is read, so that the reader sees that the first line is cut. */
export async function tailOfFile(path: string, size: number): Promise<string> {
  let text = '';
  for await (const piece of decodeStream(createReadStream(path, { start: Math.max(0, size - READ_WHOLE) }))) {
    text = (text + piece).slice(-LOG_TAIL - 1);
  }
  return text;
}

export class SavedLogs {
  private readonly byPod = new Map<string, (LogName & { read: () => Promise<string> })[]>();

  /** The names are copied: a part of the input would keep the whole piece that it was cut from in memory. */
  add(name: LogName, read: () => Promise<string>): void {
    const copy = structuredClone(name);
    const known = this.byPod.get(copy.pod) ?? [];
    known.push({ ...copy, read });
    this.byPod.set(copy.pod, known);
  }

  has(pod: string): boolean {
    return this.byPod.has(pod);
  }

  /** `isElsewhere` says whether a namespace has a pod of this name of its own. */
  async find(
    { namespace, pod, container, previous }: LogName,
    isFirst: boolean,
    isElsewhere: (namespace: string) => boolean,
  ): Promise<string | undefined> {
    const named = (this.byPod.get(pod) ?? []).filter(
      (one) => one.previous === previous && (one.container === undefined ? isFirst : one.container === container),
    );
    const found =
      named.findLast((one) => one.namespace === namespace) ??
      named.findLast((one) => !isElsewhere(one.namespace ?? ''));
    const text = await found?.read();
    return text && text.search(STAMP) >= 0 ? text.replace(STAMP, '') : text;
  }
}
