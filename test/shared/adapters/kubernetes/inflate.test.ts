import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { inflate } from '../../../../shared/adapters/kubernetes/http/inflate.ts';

/** Many batches and many buffers long, with characters that their ends cut in two. */
const LONG = Array.from(
  { length: 8000 },
  (_, index) => createHash('sha256').update(String(index)).digest('hex') + 'é😀'.repeat(index % 20),
).join('');

function inPieces(bytes: Buffer, size: number) {
  const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => index * size);
  return Readable.from(starts.map((start) => bytes.subarray(start, start + size)));
}

it.each([1300, 32 * 1024, 200_000])('gives back a long text that comes in pieces of %i bytes', async (size) => {
  const inflated = await text(inflate(inPieces(gzipSync(LONG), size)));
  expect(inflated === LONG, 'the text is the same').toBe(true);
});

it('gives back a text that is shorter than a batch', async () => {
  expect(await text(inflate(inPieces(gzipSync('{"items":[]}'), 5)))).toBe('{"items":[]}');
});

it.each<[string, (bytes: Buffer) => Buffer]>([
  ['unexpected end of file', (bytes) => bytes.subarray(0, -100)],
  ['incorrect data check', (bytes) => bytes.fill(0, bytes.length - 8, bytes.length - 4)],
])('fails with "%s"', async (message, damage) => {
  await expect(text(inflate(inPieces(damage(gzipSync(LONG)), 1300)))).rejects.toThrow(message);
});
