// The remedy, in the same words for a notice and for a terminal.
import { patchCommand } from '../diagnosis/next-step.ts';
import type { Fix } from '../model/remedy.ts';

interface Prescribed {
  readonly namespace: string;
  /** As `Kind/name`. */
  readonly workload: string;
  readonly command: string;
  readonly remedy: string | null;
  readonly fix: Readonly<Fix> | null;
  readonly change: { readonly lastGood: number | null } | null;
}

/** Their pod templates cannot be patched: the edit is for the manifest that they are made from. */
const MADE_AGAIN = ['Pod', 'Job'];

/** Undefined where the advice says all that there is to say. */
export function describeRemedy({ remedy, fix, change }: Prescribed): string | undefined {
  const orFix = fix ? ` Or go forward: ${fix.summary}` : '';
  if (remedy === 'new-pod') return 'A new pod should help.';
  if (remedy === 'other-node') return 'A pod on another node should help.';
  if (remedy === 'rollback')
    return `Go back to ${change?.lastGood ? `revision ${change.lastGood}` : 'the last good revision'}.${orFix}`;
  return remedy === 'wait'
    ? 'It waits on something outside the workload, and goes on once that is mended.'
    : fix?.summary;
}

/** The command that applies the fix, for the same cluster as the finding's own. */
export function fixCommand({ namespace, workload, command, fix }: Prescribed): string | undefined {
  const [kind = '', name = ''] = workload.split('/');
  if (!fix || MADE_AGAIN.includes(kind)) return undefined;
  const patch = patchCommand({ kind: kind.toLowerCase(), namespace, name }, fix.patch);
  return patch.replace(
    /^kubectl /,
    () => /^kubectl (?:--context (?:'(?:[^']|'\\'')*'|\S+) )?/.exec(command)?.[0] ?? 'kubectl ',
  );
}

/** For an object that cannot be patched, and is made again from its manifest. */
export const patchForManifest = ({ workload, fix }: Prescribed): string | undefined =>
  fix && MADE_AGAIN.includes(workload.split('/')[0] ?? '') ? JSON.stringify(fix.patch) : undefined;
