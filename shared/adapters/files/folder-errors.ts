import { messageOf, UnavailableError, UserError } from '../../model/errors.ts';
import { codeOf } from './durable.ts';

const FIXES: Readonly<Record<string, string>> = {
  ENOSPC: 'its disk is full; free some space',
  EDQUOT: 'its disk quota is used up; free some space',
  EACCES: 'permission was denied; run as the user that owns it',
  EPERM: 'permission was denied; run as the user that owns it',
  EROFS: 'it is on a read-only file system; give another with --state',
  ENOTDIR: 'a file stands where a folder should; move it away, or give another with --state',
  EEXIST: 'a file stands where a folder should; move it away, or give another with --state',
};

/** Turns what the file system throws into a message with the fix. */
export function explanationOf(verb: string, folder: string, error: unknown): Error {
  if (error instanceof UserError) return error;
  const code = codeOf(error) ?? '';
  const why = code in FIXES ? `${FIXES[code] ?? ''} (${code})` : messageOf(error);
  return new UnavailableError(`cannot ${verb} ${folder}: ${why}`, { cause: error });
}

export async function explained<T>(verb: string, folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw explanationOf(verb, folder, error);
  }
}
