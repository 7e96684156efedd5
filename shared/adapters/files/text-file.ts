import { createReadStream } from 'node:fs';
import { messageOf, UserError } from '../../model/errors.ts';
import { LARGEST_FILE, tooLarge } from '../../model/yaml-input.ts';
import { decodeText } from './decode.ts';

const FIXES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file; check the path',
  ENOTDIR: 'there is no such file; check the path',
  EISDIR: 'it is a folder; name a file in it',
  EACCES: 'permission denied; make it readable for this user',
};

/** Stops at the size limit, so a pipe that never ends is refused too. */
export async function readText(source: AsyncIterable<Uint8Array>, name: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > LARGEST_FILE) break;
    }
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    throw new UserError(`cannot read ${name}: ${FIXES[code] ?? messageOf(error)}`, { cause: error });
  }
  if (size > LARGEST_FILE) throw tooLarge(name);
  return decodeText(Buffer.concat(chunks));
}

/** A file that a person wrote: at most 1 MB, in UTF-8 or UTF-16. */
export const readTextFile = (path: string): Promise<string> => readText(createReadStream(path), path);
