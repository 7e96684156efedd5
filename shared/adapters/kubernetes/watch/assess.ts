import { jobTrouble, podTroubles } from '../../../diagnosis/trouble.ts';
import type { Trouble } from '../../../model/diagnosis.ts';
import type { Hint } from '../../../model/hint.ts';
import type { Job } from '../../../model/kubernetes/controller.ts';
import { ownerOf } from '../../../model/kubernetes/meta.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import type { WatchedKind } from './shortcut.ts';

/** The API server does not limit the text in an owner reference, and one huge entry would fail its whole batch. */
const MAX_OWNER_LENGTH = 1024;

export function troublesOf(kind: WatchedKind, object: Pod | Job, now: number): Trouble[] {
  if (kind === 'Pod') return podTroubles(object, now);
  const trouble = jobTrouble(object, now);
  return trouble ? [trouble] : [];
}

export function hintOf(kind: WatchedKind, object: Pod | Job): Hint {
  const { namespace, name, uid } = object.metadata;
  const owner = ownerOf(object);
  return { kind, namespace, name, uid, ...(owner && JSON.stringify(owner).length <= MAX_OWNER_LENGTH && { owner }) };
}
