import { ForbiddenError } from '../../model/errors.ts';
import type { Scope } from '../../model/incident.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, type ObjectRef, ownerOf, refOf } from '../../model/kubernetes/meta.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { lineageOf } from '../../model/rerun.ts';
import type { Owner } from '../../model/view.ts';

/** Owner references are written by tenants, and can form a ring. */
const LONGEST_CHAIN = 8;

export function ownerRefOf(object: KubeObject): ObjectRef | undefined {
  const owner = ownerOf(object);
  if (!owner) return undefined;
  const { apiVersion, kind, name, uid } = owner;
  return { apiVersion, kind, namespace: object.metadata.namespace, name, uid };
}

/** Follows owner references, reading each owner at most once. It lasts for one pass. */
export class OwnerReader {
  private readonly owners = new Map<string, Promise<Owner>>();

  constructor(private readonly api: ClusterReader) {}

  /** Saves reading objects that a list has just returned. */
  know(objects: readonly KubeObject[]): void {
    for (const object of objects) {
      if (this.owners.has(object.metadata.uid)) continue;
      this.owners.set(object.metadata.uid, Promise.resolve({ ref: refOf(object), object }));
    }
  }

  read(ref: ObjectRef): Promise<Owner> {
    const owner = this.owners.get(ref.uid) ?? this.fetch(ref);
    this.owners.set(ref.uid, owner);
    return owner;
  }

  /** Nearest first. An owner that cannot be read ends the chain. */
  async chainOf(object: KubeObject): Promise<Owner[]> {
    const owner = ownerRefOf(object);
    if (owner) return this.chainFrom(owner);
    const first = await this.firstRunOf(object);
    return first ? [first] : [];
  }

  /** The same, for whatever this one owns. */
  async chainFrom(nearest: ObjectRef): Promise<Owner[]> {
    const chain: Owner[] = [];
    let ref: ObjectRef | undefined = nearest;
    while (ref && chain.length < LONGEST_CHAIN) {
      const owner: Owner = await this.read(ref);
      chain.push(owner);
      ref = owner.object && ownerRefOf(owner.object);
    }
    const last = chain.at(-1)?.object;
    const first = last && (await this.firstRunOf(last));
    return first ? [...chain, first] : chain;
  }

  /** A rerun is treated with the Job that failed first, for as long as that is there. */
  private async firstRunOf(job: KubeObject): Promise<Owner | undefined> {
    const lineage = lineageOf(job);
    const first = lineage && (await this.read({ ...refOf(job), ...lineage.first }));
    return first?.object && !isGoing(first) && !ownerOf(first.object) ? first : undefined;
  }

  private async fetch(ref: ObjectRef): Promise<Owner> {
    const kind = builtInKind(ref);
    try {
      const object = await (kind
        ? this.api.get(kind, kind === 'Node' || kind === 'Namespace' ? '' : ref.namespace, ref.name)
        : this.api.getCustom(ref));
      return object?.metadata.uid === ref.uid ? { ref, object } : { ref };
    } catch (error) {
      if (!(error instanceof ForbiddenError)) throw error;
      return kind ? { ref, forbidden: error.message } : { ref };
    }
  }
}

export function scopeOf(object: KubeObject, chain: readonly Owner[]): Scope {
  const top = chain.at(-1)?.ref;
  if (!top) return refOf(object);
  return builtInKind(top) === 'Pod' ? { ...top, dependents: true } : top;
}

/** A built-in owner that is gone or going takes its pods with it. Of a custom one, absence proves nothing. */
export const isGoing = ({ ref, object, forbidden }: Owner): boolean =>
  object ? object.metadata.deletionTimestamp !== undefined : builtInKind(ref) !== undefined && forbidden === undefined;
