// Writing files so that a crash leaves either the old content or the new.
import { randomBytes } from 'node:crypto';
import { closeSync, opendirSync, openSync, readFileSync, readSync, renameSync } from 'node:fs';
import { open, rm, stat } from 'node:fs/promises';

/** How the name of a file ends while it is being written, and for good if its writer is killed. */
export const TEMPORARY_ENDING = /\.[0-9a-f]{8}\.tmp$/;

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export function readStartIfPresent(path: string, length: number): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString('utf8', 0, readSync(file, bytes));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** In no order. On a large folder this takes half the time of `readdir`, and never holds all the names. */
export function* namesIn(path: string): Generator<string> {
  const folder = opendirSync(path, { bufferSize: 256 });
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) yield entry.name;
  } finally {
    folder.closeSync();
  }
}

export interface Replacing {
  /** The content then survives a power cut, and so does the name once its folder has been synced. The default is true. */
  readonly flush?: boolean;
  /** Asked at the last moment, with nothing awaited between its answer and the change. */
  readonly onlyIf?: () => boolean;
}

/** False if `onlyIf` said no. */
export async function replaceFile(
  path: string,
  content: string,
  { flush = true, onlyIf = () => true }: Replacing = {},
): Promise<boolean> {
  const temporary = `${path}.${randomBytes(4).toString('hex')}.tmp`;
  try {
    const file = await open(temporary, 'wx');
    try {
      await file.writeFile(content);
      if (flush) await file.datasync();
    } finally {
      await file.close();
    }
    if (onlyIf()) {
      renameSync(temporary, path);
      return true;
    }
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw error;
  }
  await rm(temporary, { force: true });
  return false;
}

/** Says whether the file is gone, whoever removed it. */
export async function removeIfOlder(path: string, instant: number): Promise<boolean> {
  try {
    if ((await stat(path)).mtimeMs >= instant) return false;
    await rm(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  return true;
}

export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  try {
    await folder.sync();
  } finally {
    await folder.close();
  }
}
