import { UserError } from '../../model/errors.ts';
import { decodeStream } from '../files/decode.ts';
import { LIMITS, megabytes } from './limits.ts';

/** A place in a text that is read piece by piece, so that no more than one object of it is ever in memory. */
export class Cursor {
  /** Read, and not yet consumed. */
  text = '';
  /** The number of the line on which `text` starts. */
  line = 1;
  private readonly pieces: AsyncIterator<string>;

  constructor(
    readonly name: string,
    bytes: AsyncIterable<Uint8Array>,
  ) {
    this.pieces = decodeStream(bytes)[Symbol.asyncIterator]();
  }

  /** Adds to `text`. False at the end of the input. */
  async fill(): Promise<boolean> {
    const piece = await this.pieces.next();
    if (!piece.done) this.text += piece.value;
    return !piece.done;
  }

  take(length: number): string {
    const taken = this.text.slice(0, length);
    this.text = this.text.slice(length);
    for (let at = taken.indexOf('\n'); at >= 0; at = taken.indexOf('\n', at + 1)) this.line++;
    return taken;
  }

  /** The next line with its line feed, or its first `max` characters, without consuming it. Empty at the end. */
  async peekLine(max: number): Promise<string> {
    for (;;) {
      const end = this.text.indexOf('\n');
      if (end >= 0) return this.text.slice(0, Math.min(end + 1, max));
      if (this.text.length >= max || !(await this.fill())) return this.text.slice(0, max);
    }
  }

  async close(): Promise<void> {
    await this.pieces.return?.();
  }

  problem(message: string, line = this.line): UserError {
    return new UserError(`${this.name}:${line}: ${message}`);
  }

  tooLarge(line: number): UserError {
    return this.problem(`an object is larger than ${megabytes(LIMITS.object)}, which no Kubernetes object is.`, line);
  }
}
