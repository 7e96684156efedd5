// What a pass saw of a workload's status, and whether a hint tells anything beyond that.
import { statusOf } from '../../diagnosis/fingerprint.ts';
import { signsIn } from '../../diagnosis/watched-kinds.ts';
import { type Hint, type HintedStatus, sourceOf, WATCHED_KINDS } from '../../model/hint.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, ownerOf } from '../../model/kubernetes/meta.ts';
import type { PolicySet } from '../../model/policy.ts';
import { sensitivityOf } from '../../policy/opt-in.ts';
import { hashOf } from '../read/revisions.ts';
import type { Round } from '../read/round.ts';
import type { LastLook } from '../state/collections.ts';

/** These keep the record small. What is left out counts as news. */
const MOST_SOURCES = 50;
const MOST_FINGERPRINTS = 10;

const hashes = new WeakMap<PolicySet, string>();

function hashOfPolicies(policies: PolicySet): string {
  const hash = hashes.get(policies) ?? hashOf(policies);
  hashes.set(policies, hash);
  return hash;
}

/** Every object of the workload that the watcher could report. */
function objectsOf({ view, everyMember }: Round): Set<KubeObject> {
  const owned = [...view.jobs, ...view.replicaSets].filter((object) => ownerOf(object)?.uid === view.scope.uid);
  const chains = everyMember.flatMap(({ object, owners }) => [object, ...owners.map((owner) => owner.object)]);
  // The pod at the top of its dependents is a workload of its own.
  const isOwn = (object: KubeObject): boolean => !view.scope.dependents || object.metadata.uid !== view.scope.uid;
  return new Set([view.top, ...owned, ...chains].filter((object) => object !== undefined).filter(isOwn));
}

/** Empty where a hint about one of its pods concerns another scope too. */
export function sourcesOf(round: Round): LastLook['sources'] {
  const { view, referrals, policies, now } = round;
  if (view.scope.groupLabels || referrals.length > 0) return {};
  const sensitivity = sensitivityOf(policies);
  const sources = new Map<string, { count: number; fingerprints: string[] }>();
  for (const object of objectsOf(round)) {
    const kind = WATCHED_KINDS.find((watched) => watched === builtInKind(object));
    const status = kind && statusOf(object, signsIn(kind, object, now, sensitivity));
    if (!kind || (!status && kind !== 'Pod')) continue;
    const key = sourceOf({ kind, uid: object.metadata.uid, owner: ownerOf(object) });
    const source = sources.get(key) ?? { count: 0, fingerprints: [] };
    sources.set(key, source);
    if (!status) continue;
    source.count += 1;
    source.fingerprints = [...new Set([...source.fingerprints, status.fingerprint])].slice(0, MOST_FINGERPRINTS);
  }
  return Object.fromEntries([...sources].sort(([, a], [, b]) => b.count - a.count).slice(0, MOST_SOURCES));
}

export function restOf({ patients, policies }: Round): LastLook['rest'] {
  const thresholds = patients.flatMap(({ dueness }) => (dueness.due ? [] : (dueness.atRestarts ?? [])));
  const dueAtRestarts = thresholds.length > 0 ? Math.min(...thresholds) : undefined;
  return { policies: hashOfPolicies(policies), dueAtRestarts };
}

export const restsUnder = ({ rest }: LastLook, policies: PolicySet): boolean =>
  rest?.policies === hashOfPolicies(policies);

/** Whether the pass saw an object of this source that stood just so, with no threshold crossed since. */
export function wasSeen(look: LastLook, source: string, status: HintedStatus, policies: PolicySet): boolean {
  const isKnown = look.sources[source]?.fingerprints.includes(status.fingerprint) ?? false;
  return isKnown && restsUnder(look, policies) && status.restarts < (look.rest?.dueAtRestarts ?? Infinity);
}

/** Where the objects of a source stood differently, one of them may now have come to stand as another did. */
export function isNews(hint: Hint, look: LastLook, policies: PolicySet): boolean {
  const { status } = hint;
  const source = sourceOf(hint);
  if (!status?.isFollowUp || look.sources[source]?.fingerprints.length !== 1) return true;
  return !wasSeen(look, source, status, policies);
}
