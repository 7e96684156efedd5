// A long list passes through here in thousands of buffers. Those that outlive two collections of the young generation
// would pile up until a full one, so each is either reused or freed at once.
import { Readable } from 'node:stream';
import { createGunzip, type Gunzip } from 'node:zlib';

/** As large as can be while its text, with the end of the last one, is still an ordinary object to V8's allocator. */
const INFLATED_CHUNK = 104 * 1024;
/** The API server sends a kilobyte or two at a time, and each piece would cost a trip to zlib's thread and back. */
const COMPRESSED_BATCH = 32 * 1024;

/** The text of a gzipped stream, for a reader that never pauses. Like a pipe, it does not pass on that stream's errors. */
export function inflate(compressed: Readable): Readable {
  const gunzip = createGunzip({ chunkSize: INFLATED_CHUNK });
  const text = new Readable({ encoding: 'utf8', read: (): void => undefined });
  let partlyFilled: Buffer | undefined;
  gunzip.on('data', (chunk: Buffer) => {
    text.push(chunk);
    // zlib hands out one buffer in slices, and goes on writing to it until it is full.
    const isFull = chunk.byteOffset + chunk.length === INFLATED_CHUNK;
    partlyFilled = isFull ? undefined : chunk;
    if (isFull) free(chunk);
  });
  gunzip.on('end', () => {
    if (partlyFilled) free(partlyFilled);
    text.push(null);
  });
  gunzip.on('error', (error) => text.destroy(error));
  text.on('close', () => gunzip.destroy());
  pipeInBatches(compressed, gunzip);
  return text;
}

/** Node.js 20 has no `transfer`, and leaves the buffer to the collector. */
function free({ buffer }: Buffer): void {
  (buffer as { transfer?: (length: number) => unknown }).transfer?.(0);
}

function pipeInBatches(compressed: Readable, gunzip: Gunzip): void {
  const spare: Buffer[] = [];
  let batch: Buffer = Buffer.allocUnsafeSlow(COMPRESSED_BATCH);
  let length = 0;

  const writeBatch = (): void => {
    const full = batch;
    const hasRoom = gunzip.write(full, () => spare.push(full));
    if (!hasRoom) compressed.pause();
    batch = spare.pop() ?? Buffer.allocUnsafeSlow(COMPRESSED_BATCH);
    length = 0;
  };
  compressed.on('data', (piece: Buffer) => {
    for (let taken = 0; taken < piece.length;) {
      const copied = piece.copy(batch, length, taken);
      taken += copied;
      length += copied;
      if (length === COMPRESSED_BATCH) writeBatch();
    }
  });
  compressed.on('end', () => gunzip.end(batch.subarray(0, length)));
  gunzip.on('drain', () => compressed.resume());
  gunzip.on('finish', () => {
    [batch, ...spare].forEach(free);
  });
}
