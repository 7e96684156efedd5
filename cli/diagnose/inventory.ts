// Who owns what among the objects that `diagnose` was given, so that a workload in trouble can be looked at whole.
import type { Relatives } from '../../shared/model/diagnosis.ts';
import type { WatchedKind } from '../../shared/model/hint.ts';
import type { ObjectOf } from '../../shared/model/kubernetes/kinds.ts';
import { type KubeObject, ownerOf } from '../../shared/model/kubernetes/meta.ts';

/** A dump's objects are parsed when they are asked for, and are too many to hold. */
export interface Shelves {
  each<K extends WatchedKind>(kind: K): Iterable<ObjectOf<K>>;
  find<K extends WatchedKind>(kind: K, namespace: string, name: string): ObjectOf<K> | undefined;
}

export interface Named {
  readonly kind: string;
  readonly name: string;
}

const keyOf = (namespace: string, { kind, name }: Named): string => `${namespace}/${kind}/${name}`;

/** It keeps only names. */
export class Inventory {
  private readonly children = new Map<string, Map<string, Named>>();

  constructor(private readonly shelves: Shelves) {}

  note(kind: WatchedKind, object: KubeObject): void {
    const owner = ownerOf(object);
    if (owner) this.link(object.metadata.namespace, owner, { kind, name: object.metadata.name });
  }

  link(namespace: string, owner: Named, child: Named): void {
    const key = keyOf(namespace, owner);
    this.children.set(key, (this.children.get(key) ?? new Map<string, Named>()).set(keyOf('', child), child));
  }

  /** `top` is the top owner as it was read, if it was. */
  relativesOf(namespace: string, named: Named, top: KubeObject | undefined): Relatives {
    const childrenOf = (owner: Named): Named[] => [...(this.children.get(keyOf(namespace, owner))?.values() ?? [])];
    const family = [
      named,
      ...childrenOf(named).flatMap((child) => [child, ...(child.kind === 'Pod' ? [] : childrenOf(child))]),
    ];
    const all = <K extends WatchedKind>(kind: K): ObjectOf<K>[] =>
      family.flatMap((one) => (one.kind === kind ? (this.shelves.find(kind, namespace, one.name) ?? []) : []));
    return { top, pods: all('Pod'), jobs: all('Job'), replicaSets: all('ReplicaSet') };
  }
}
