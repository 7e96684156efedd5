import { fstatSync } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { type Deployment, openDeployment } from '../../shared/adapters/aws/deployment.ts';
import { fingerprint } from '../../shared/adapters/aws/policy-parts.ts';
import { readTextFile } from '../../shared/adapters/files/text-file.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import { BUILT_IN_POLICIES_YAML } from '../../shared/policy/built-in.ts';
import { parsePolicies } from '../../shared/policy/parse.ts';
import { printable } from '../../shared/redaction/printable.ts';
import type { AwsFlags } from '../options.ts';
import { lastSeen, remember } from './last-seen.ts';

export async function pull(file: string | undefined, options: AwsFlags & { readonly force?: boolean }): Promise<void> {
  const deployment = await openDeployment(options);
  const stored = await deployment.policies.read();
  if (stored?.damage !== undefined) throw new UserError(stored.damage);
  const text = stored?.text ?? BUILT_IN_POLICIES_YAML;
  if (!stored) process.stderr.write('No policies are stored. These are the built-in ones, which apply meanwhile.\n');
  warnIfInvalid(text, deployment.policies.name);

  if (file === undefined || file === '-') {
    process.stdout.write(process.stdout.isTTY ? printable(text) : text);
    // Looking at the policies in a terminal or a pager brings no file up to date.
    if (fstatSync(process.stdout.fd).isFile()) await remember(deployment, undefined, fingerprint(text));
    return;
  }
  if (!options.force) await refuseToLoseEdits(deployment, file, text);
  await writeFile(file, text).catch((error: unknown) => {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`, { cause: error });
  });
  await remember(deployment, file, fingerprint(text));
  process.stderr.write(`Saved ${stored ? `version ${stored.version}` : 'them'} to ${file}.\n`);
}

function warnIfInvalid(text: string, name: string): void {
  try {
    parsePolicies(text, name);
  } catch (error) {
    process.stderr.write(
      `warning: these are not valid, so the last good ones apply.\n${printable(messageOf(error))}\n`,
    );
  }
}

async function refuseToLoseEdits(deployment: Deployment, file: string, incoming: string): Promise<void> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return;
  const local = await readTextFile(file);
  if (local.trim() === '' || local === incoming || fingerprint(local) === (await lastSeen(deployment, file))) return;
  throw new UserError(
    `${file} has edits that were not pushed; see "podmedic policies diff ${file}", ` +
      'then pull to another file, or overwrite it with --force',
  );
}
