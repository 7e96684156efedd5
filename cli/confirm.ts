import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { UserError } from '../shared/model/errors.ts';

export async function confirm({ yes }: { readonly yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY) throw new UserError('nothing was changed, as there is no terminal to ask on; add --yes');
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await Promise.race([
    lines.question('Go ahead? [y/N] ').catch(() => ''),
    once(lines, 'close').then(() => ''),
  ]);
  lines.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
