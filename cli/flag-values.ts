// Checks on flags that need the model, and so wait until a command runs.
import { userInfo } from 'node:os';
import { durationProblem, parseDuration } from '../shared/model/duration.ts';
import { UserError } from '../shared/model/errors.ts';
import { choiceFix, quoted } from '../shared/model/input/wording.ts';

export function durationFlag(flag: string, text: string): number {
  const duration = parseDuration(text);
  if (duration === undefined) throw new UserError(`${flag} is ${quoted(text)}, ${durationProblem(text)}`);
  return duration;
}

/** A slip in a filter would otherwise read as "nothing is wrong". */
export function checkChoices(flag: string, values: readonly string[] | undefined, known: readonly string[]): void {
  const unknown = values?.find((value) => !value.includes('*') && !known.includes(value));
  if (unknown !== undefined) throw new UserError(`${flag} is ${quoted(unknown)}; ${choiceFix(unknown, known)}`);
}

/** For the record, not for access control. */
export function currentUser(): string {
  try {
    return process.env.PODMEDIC_USER ?? process.env.SUDO_USER ?? userInfo().username;
  } catch {
    // A container's user often has no entry in /etc/passwd.
    return process.env.USER ?? 'someone';
  }
}
