// Reads a few of a namespace's pods or Jobs. Even with a label selector, the API server would go through them all.
import { groupBy } from '../../model/group-by.ts';
import type { ObjectOf } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, type ObjectRef, ownerOf } from '../../model/kubernetes/meta.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import type { Clock } from '../../model/time.ts';
import { ownerRefOf } from './owners.ts';
import { isWorthSharing, type Sized, SharedReads } from './shared-reads.ts';

/** Past this, one list is cheaper than a request for each. */
export const MOST_BY_NAME = 12;

type MemberKind = 'Pod' | 'Job';

/** The objects themselves if they are few, or else the names that each owner has. */
type Listing =
  | { readonly objects: readonly KubeObject[] }
  | { readonly owners: readonly { readonly owner: ObjectRef; readonly names: readonly string[] }[] };

export interface Wanted {
  readonly namespace: string;
  /** Picks the UIDs of the direct owners whose objects are wanted. */
  readonly among: (owners: readonly ObjectRef[]) => Promise<ReadonlySet<string>>;
  /** Wanted too, whether a list has shown them or not. */
  readonly certain: readonly string[];
  /** How old a list may be. */
  readonly oldest: number;
}

/** The name of a hint's owner is any text, which must not add terms to a selector. */
const isSelectable = (name: string): boolean => /^[a-z0-9][a-z0-9.-]*$/.test(name);

function listingOf(objects: readonly KubeObject[]): Listing {
  if (!isWorthSharing(objects.length)) return { objects };
  const owners = groupBy(objects, (object) => ownerOf(object)?.uid ?? '').flatMap((owned) => {
    const owner = ownerRefOf(owned[0]);
    return owner ? [{ owner, names: owned.map(({ metadata }) => metadata.name) }] : [];
  });
  return { owners };
}

export class NamespaceReader {
  private readonly listings: SharedReads<Listing>;

  constructor(
    private readonly api: ClusterReader,
    clock: Clock,
  ) {
    this.listings = new SharedReads(clock);
  }

  /** `listedAt` is absent where the namespace is small. All its objects are then returned, as they are now. */
  async owned<K extends MemberKind>(
    kind: K,
    { namespace, among, certain, oldest }: Wanted,
  ): Promise<{ objects: readonly ObjectOf<K>[]; listedAt?: number }> {
    const list = async (): Promise<Sized<Listing>> => {
      const objects = await this.api.list(kind, { namespace });
      return { value: listingOf(objects), size: objects.length };
    };
    const { value, at } = await this.listings.get(`${kind} ${namespace}`, list, oldest);
    if ('objects' in value) return { objects: value.objects as ObjectOf<K>[] };
    const ours = await among(value.owners.map(({ owner }) => owner));
    const listed = value.owners.filter(({ owner }) => ours.has(owner.uid)).flatMap(({ names }) => names);
    return { objects: await this.byName(kind, namespace, [...certain, ...listed], ours), listedAt: at };
  }

  /** If it takes a list after all, that also yields whatever else `owners` have. */
  async byName<K extends MemberKind>(
    kind: K,
    namespace: string,
    names: readonly string[],
    owners: ReadonlySet<string> = new Set(),
  ): Promise<ObjectOf<K>[]> {
    const distinct = new Set(names);
    if (distinct.size > MOST_BY_NAME) {
      const isWanted = (object: KubeObject): boolean =>
        distinct.has(object.metadata.name) || owners.has(ownerOf(object)?.uid ?? '');
      return (await this.api.list(kind, { namespace })).filter(isWanted);
    }
    // Unlike a get, a list leaves out a pod's managedFields. The API server answers it by key all the same.
    const read = (name: string): Promise<ObjectOf<K>[]> =>
      this.api.list(kind, { namespace, fieldSelector: `metadata.name=${name}` });
    return (await Promise.all([...distinct].sort().filter(isSelectable).map(read))).flat();
  }
}
