// What `why` and `policies test` say of each pod, with replicas that get the same answer on one line.
import type { Prediction } from '../../shared/engine/preview/prediction.ts';

export function outcomeText({ outcome, reason, code, action, mode, until }: Prediction): string {
  const ends = until === null ? '' : ` (until ${until.replace(/\.\d+Z$/, 'Z')})`;
  switch (outcome) {
    case 'act':
      return mode === 'enforce' ? reason : `${reason} (dry run)`;
    case 'notify':
      return 'notify';
    case 'held':
      return `${action ?? 'action'} held by ${code ?? ''}: ${reason}${ends}`;
    case 'not-due':
      return `not due: ${reason}${ends}`;
    case 'no-policy':
      return `nothing: ${reason}`;
    case 'gave-up':
      return `gave up: ${reason}`;
  }
}

export function alike(verdicts: readonly Prediction[]): { first: Prediction; count: number }[] {
  const groups = new Map<string, Prediction[]>();
  for (const verdict of verdicts) {
    const { namespace, workload, cause, policy, outcome, code, action } = verdict;
    const key = JSON.stringify([namespace, workload, cause, policy, outcome, code, action]);
    groups.set(key, [...(groups.get(key) ?? []), verdict]);
  }
  return [...groups.values()].flatMap((group) => (group[0] ? [{ first: group[0], count: group.length }] : []));
}
