export const TAIL_LINES = 200;
const MAX_LINE_LENGTH = 4096;
const MAX_LENGTH = 64 * 1024;

/** Keeps the end of a log. Long lines are cut, so that one of them cannot push out all the others. */
export class LogTail {
  readonly #lines: string[] = [];
  #length = 0;
  #current = '';

  push(text: string): void {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) this.#endLine('\n');
      if (this.#current.length <= MAX_LINE_LENGTH) this.#current += part;
    }
  }

  end(): string {
    this.#endLine('');
    return this.#lines.join('');
  }

  #endLine(ending: string): void {
    const line = shorten(this.#current) + ending;
    this.#current = '';
    this.#lines.push(line);
    this.#length += line.length;
    while (this.#length > MAX_LENGTH) this.#length -= this.#lines.shift()?.length ?? 0;
  }
}

/** Cuts between words: half a secret would no longer look like one to redaction. */
function shorten(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const boundary = Math.max(...[' ', '\t', '",'].map((gap) => line.lastIndexOf(gap, MAX_LINE_LENGTH)));
  return `${line.slice(0, boundary + 1).trimEnd()} [line cut]`.trimStart();
}
