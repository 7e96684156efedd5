import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Large enough to compress well, and small enough to unpack for the sake of one object. */
const BLOCK = 64 * 1024;

export interface ShelfPosition {
  readonly block: number;
  readonly start: number;
  readonly end: number;
}

/** Holds many texts in little memory. Kubernetes objects are so alike that they shrink to a tenth side by side. */
export class Shelf {
  private readonly packed: Buffer[] = [];
  private open = '';
  private unpacked = { block: -1, text: '' };

  put(text: string): ShelfPosition {
    const place = { block: this.packed.length, start: this.open.length, end: this.open.length + text.length };
    this.open += text;
    if (this.open.length >= BLOCK) {
      // The copy lets go of zlib's larger buffer.
      this.packed.push(Buffer.from(deflateRawSync(this.open, { level: 1 })));
      this.open = '';
    }
    return place;
  }

  get({ block, start, end }: ShelfPosition): string {
    const packed = this.packed[block];
    if (!packed) return this.open.slice(start, end);
    if (this.unpacked.block !== block) this.unpacked = { block, text: inflateRawSync(packed).toString() };
    return this.unpacked.text.slice(start, end);
  }
}
