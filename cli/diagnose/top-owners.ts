import { builtInKind } from '../../shared/model/kubernetes/kinds.ts';
import { type KubeObject, ownerOf, type OwnerReference } from '../../shared/model/kubernetes/meta.ts';
import type { ClusterReader } from '../../shared/model/ports/cluster.ts';
import type { Named, Shelves } from './inventory.ts';

/** Finds what a pod or Job belongs to, with a request only for a ReplicaSet or Job that was not listed. */
export class Owners {
  private readonly parents = new Map<string, Promise<Named | undefined>>();

  constructor(
    private readonly reader: ClusterReader,
    private readonly shelves: Shelves,
  ) {}

  /** The object itself, then its owners, nearest first. */
  async chainOf(kind: string, object: KubeObject): Promise<Named[]> {
    const self = { kind, name: object.metadata.name };
    const owner = ownerOf(object);
    // A static pod's owner is its Node, which is no workload.
    if (!owner || owner.kind === 'Node') return [self];
    const key = `${object.metadata.namespace}/${owner.kind}/${owner.name}`;
    const parent = this.parents.get(key) ?? this.parentOf(owner, object);
    this.parents.set(key, parent);
    return [self, owner, await parent].filter((link) => link !== undefined);
  }

  private async parentOf(owner: OwnerReference, { metadata }: KubeObject): Promise<Named | undefined> {
    const kind = builtInKind(owner);
    if (kind !== 'ReplicaSet' && kind !== 'Job') return undefined;
    // Only the heading depends on this, so an owner that cannot be read is no reason to stop.
    const object =
      this.shelves.find(kind, metadata.namespace, owner.name) ??
      (await this.reader.get(kind, metadata.namespace, owner.name).catch(() => undefined));
    if (object) return ownerOf(object);
    const suffix = `-${metadata.labels?.['pod-template-hash'] ?? ''}`;
    return kind === 'ReplicaSet' && owner.name.endsWith(suffix)
      ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) }
      : undefined;
  }
}
