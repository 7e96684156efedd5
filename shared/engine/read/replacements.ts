import { actions } from '../../actions/index.ts';
import { couldReplace } from '../../actions/replacement.ts';
import type { Attempt, Incident } from '../../model/incident.ts';
import { isLive, type Member } from '../../model/view.ts';

/**
 * The UID of each removed pod's replacement, where that is not yet stored. Each gets one of its own, and one that has
 * vanished, or been evicted, gives way to the next.
 */
export function newReplacements({ attempts }: Incident, members: readonly Member[]): [Attempt, string | undefined][] {
  const candidates = members.filter((member) => isLive(member) || member.pod?.status?.phase === 'Succeeded');
  const taken = new Set(attempts.map(({ replacement }) => replacement?.uid));
  const found: [Attempt, string | undefined][] = [];
  for (const attempt of attempts) {
    const { state, action, replacement } = attempt;
    if (state !== 'verifying' || actions[action].kind !== 'remove' || !replacement) continue;
    if (candidates.some(({ ref }) => ref.uid === replacement.uid)) continue;
    const successor = candidates.find((member) => !taken.has(member.ref.uid) && couldReplace(member, replacement));
    taken.add(successor?.ref.uid);
    found.push([attempt, successor?.ref.uid]);
  }
  return found;
}
