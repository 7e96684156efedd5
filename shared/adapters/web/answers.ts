// What may be said of a request that failed. An error's own text can quote the address, which may be a secret.
import { SECOND } from '../../model/time.ts';

/** The wait that a Retry-After header asks for. */
export function waitIn(header: string | null): number | undefined {
  if (header === null || header.trim() === '') return undefined;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * SECOND;
  return wait >= 0 ? wait : undefined;
}

export function unreachable(service: string, error: unknown): string {
  let code: unknown;
  for (let at = error; at instanceof Error && code === undefined; at = at.cause)
    code = 'code' in at ? at.code : undefined;
  return `${service} could not be reached${typeof code === 'string' && /^[A-Z_]{1,50}$/.test(code) ? ` (${code})` : ''}`;
}
