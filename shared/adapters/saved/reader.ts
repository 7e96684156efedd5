import { ForbiddenError, UnavailableError } from '../../model/errors.ts';
import { type Controller, controllerSchema } from '../../model/kubernetes/controller.ts';
import { type Kind, KINDS, type ObjectOf } from '../../model/kubernetes/kinds.ts';
import type { ObjectRef } from '../../model/kubernetes/meta.ts';
import type { ClusterReader, ConfigKind, ListOptions } from '../../model/ports/cluster.ts';
import { byFields, byLabels } from './selectors.ts';
import { kindKey, type ShelvedObject, type Store } from './store.ts';

/** Enough for most input to be parsed once. */
const MOST_KEPT_PARSED = 500;

/** Saved objects, behind the same port as a live cluster. */
export class SavedReader implements ClusterReader {
  readonly isPartial = true;
  private readonly parsed = new Map<ShelvedObject, unknown>();

  constructor(private readonly store: Store) {}

  /** Like `list`, but without holding them all in memory. */
  *each<K extends Kind>(kind: K, { namespace, labelSelector, fieldSelector }: ListOptions): Generator<ObjectOf<K>> {
    const uid = kind === 'Event' ? /^involvedObject\.uid=([^,]+)$/.exec(fieldSelector ?? '')?.[1] : undefined;
    const tests = [byLabels(labelSelector), byFields(uid === undefined ? fieldSelector : '')];
    for (const stored of uid === undefined ? this.store.all(kind) : this.store.eventsOf(uid)) {
      if (namespace !== undefined && stored.namespace !== namespace) continue;
      const object = this.objectOf(kind, stored);
      if (tests.every((test) => test(object))) yield object;
    }
  }

  list<K extends Kind>(kind: K, options: ListOptions): Promise<ObjectOf<K>[]> {
    return Promise.resolve().then(() => [...this.each(kind, options)]);
  }

  get<K extends Kind>(kind: K, namespace: string, name: string): Promise<ObjectOf<K> | undefined> {
    const stored = this.store.get(kind, namespace, name);
    // To callers a missing Node is a deleted one, which condemns its pods.
    if (!stored && kind === 'Node' && !this.store.provesNodeGone(name))
      return Promise.reject(new UnavailableError('it is not in the input'));
    // Likewise for an owner, and `cluster-info dump` leaves out whole kinds.
    if (kind !== 'Node' && kind !== 'Namespace' && !this.store.holds(kind)) {
      const { resource } = KINDS[kind];
      return Promise.reject(
        new ForbiddenError(`the input holds no ${resource}; add them with "kubectl get ${resource} -o json"`),
      );
    }
    return Promise.resolve(stored && this.objectOf(kind, stored));
  }

  getCustom(ref: Omit<ObjectRef, 'uid'>): Promise<Controller | undefined> {
    const stored = this.store.get(kindKey(ref), ref.namespace, ref.name) ?? this.store.get(kindKey(ref), '', ref.name);
    return Promise.resolve(stored && controllerSchema.parse(this.store.read(stored)));
  }

  lastEdit(kind: ConfigKind, namespace: string, name: string): Promise<number | undefined> {
    return Promise.resolve(this.store.lastEdit(kind, namespace, name));
  }

  /** Like `get`, but what is not there is only absent. */
  find<K extends Kind>(kind: K, namespace: string, name: string): ObjectOf<K> | undefined {
    const stored = this.store.get(kind, namespace, name);
    return stored && this.objectOf(kind, stored);
  }

  logs(
    { namespace, name: pod }: { namespace: string; name: string },
    container: string,
    previous: boolean,
  ): Promise<string | undefined> {
    if (!this.store.logs.has(pod)) return Promise.resolve(undefined);
    const isFirst = this.find('Pod', namespace, pod)?.spec?.containers?.[0]?.name === container;
    const isElsewhere = (other: string): boolean =>
      other !== namespace && this.store.get('Pod', other, pod) !== undefined;
    return this.store.logs.find({ namespace, pod, container, previous }, isFirst, isElsewhere);
  }

  clockSkew(): number {
    return 0;
  }

  // The store holds only what has a name, which is all that these schemas insist on.
  private objectOf<K extends Kind>(kind: K, stored: ShelvedObject): ObjectOf<K> {
    const object = this.parsed.get(stored) ?? KINDS[kind].schema.parse(this.store.read(stored));
    if (kind !== 'Event' && this.parsed.size < MOST_KEPT_PARSED) this.parsed.set(stored, object);
    return object as ObjectOf<K>;
  }
}
