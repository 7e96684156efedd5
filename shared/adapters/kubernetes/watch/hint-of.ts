import type { Hint, WatchedKind } from '../../../model/hint.ts';
import { type KubeObject, ownerOf } from '../../../model/kubernetes/meta.ts';

/** The API server does not limit the text in an owner reference, and one huge entry would fail its whole batch. */
const MAX_OWNER_LENGTH = 1024;

export function hintOf(kind: WatchedKind, object: KubeObject): Hint {
  const { namespace, name, uid } = object.metadata;
  const owner = ownerOf(object);
  return { kind, namespace, name, uid, ...(owner && JSON.stringify(owner).length <= MAX_OWNER_LENGTH && { owner }) };
}
