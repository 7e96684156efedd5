import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Large enough to compress well, and small enough to unpack for the sake of one object. */
const BLOCK = 64 * 1024;
/** Most input is this small, and packing it would only cost time. */
const BLOCKS_LEFT_UNPACKED = 64;

export interface ShelfPosition {
  readonly block: number;
  readonly start: number;
  readonly end: number;
}

/** Holds many texts in little memory. Kubernetes objects are so alike that they shrink to a tenth side by side. */
export class Shelf {
  private readonly packed: (Buffer | string)[] = [];
  private open = '';
  private unpacked = { block: -1, text: '' };

  put(text: string): ShelfPosition {
    const place = { block: this.packed.length, start: this.open.length, end: this.open.length + text.length };
    this.open += text;
    if (this.open.length >= BLOCK) {
      const isSmall = this.packed.length < BLOCKS_LEFT_UNPACKED;
      // The copy lets go of zlib's larger buffer.
      this.packed.push(isSmall ? this.open : Buffer.from(deflateRawSync(this.open, { level: 1 })));
      this.open = '';
    }
    return place;
  }

  get({ block, start, end }: ShelfPosition): string {
    const packed = this.packed[block] ?? this.open;
    if (typeof packed === 'string') return packed.slice(start, end);
    if (this.unpacked.block !== block) this.unpacked = { block, text: inflateRawSync(packed).toString() };
    return this.unpacked.text.slice(start, end);
  }
}
