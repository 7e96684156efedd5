// Turns the bytes of a user's file into text. It is UTF-8 unless a byte order mark says UTF-16, as PowerShell's does.
import { pipeline } from 'node:stream';
import { decodeBuffer, DecodeStream } from 'encoding-sniffer';

const OPTIONS = { userEncoding: 'utf-8' };

export const decodeText = (bytes: Buffer): string => decodeBuffer(bytes, OPTIONS);

/** For input that is too large to hold. An error of the source is thrown to whoever reads the result. */
export const decodeStream = (bytes: AsyncIterable<Uint8Array>): AsyncIterable<string> =>
  pipeline(bytes, new DecodeStream(OPTIONS), () => undefined);
