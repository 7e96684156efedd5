import { readText, readTextFile } from '../../shared/adapters/files/text-file.ts';
import { UserError } from '../../shared/model/errors.ts';
import { InvalidFileError } from '../../shared/model/input/problem.ts';
import { counted, listed } from '../../shared/model/input/wording.ts';
import { MODES, type PolicySet } from '../../shared/model/policy.ts';
import { lintPolicies } from '../../shared/policy/lint.ts';
import { effectiveMode } from '../../shared/policy/mode.ts';
import { parsePoliciesWithLines } from '../../shared/policy/parse.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { note, print } from '../output/print.ts';

const MODE_WORDS = { enforce: 'enforcing', 'dry-run': 'in dry-run', off: 'off' };

function summary(set: PolicySet): string {
  const modes = MODES.toReversed().flatMap((mode) => {
    const count = set.policies.filter((policy) => effectiveMode(set, policy) === mode).length;
    return count > 0 ? [`${count} ${MODE_WORDS[mode]}`] : [];
  });
  return `${counted(set.policies.length, 'policy', 'policies')}${modes.length > 0 ? `, ${listed(modes, 'and')}` : ''}`;
}

/** Returns the number of warnings. */
async function validateFile(path: string): Promise<number> {
  const name = path === '-' ? 'stdin' : path;
  const text = await (path === '-' ? readText(process.stdin, name) : readTextFile(path));
  const { set, lines } = parsePoliciesWithLines(text, name);
  const warnings = lintPolicies(set);
  for (const { index, message } of warnings) {
    note(`${name}:${index === undefined ? 1 : (lines[index] ?? 1)}: warning: ${message}`);
  }
  print(printable(`${name} is valid: ${summary(set)}`));
  return warnings.length;
}

/** Returns the exit status. A bad file does not keep the rest from being checked. */
export async function validateFiles(paths: readonly string[], { strict }: { strict?: boolean }): Promise<number> {
  let status = 0;
  for (const path of paths) {
    try {
      if ((await validateFile(path)) > 0 && strict) status = Math.max(status, 1);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      note(error instanceof InvalidFileError ? error.message : `podmedic: ${error.message}`);
      status = 2;
    }
  }
  return status;
}
