import type { KubeEvent } from '../model/kubernetes/event.ts';
import type { Kind, ObjectOf } from '../model/kubernetes/kinds.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { ListOptions } from '../model/ports/cluster.ts';

/** The objects around a pod, which are read only for trouble that needs them. No call throws. */
export interface Surroundings {
  /** Undefined where they may not be read, or were not saved. */
  list<K extends Kind>(kind: K, options: ListOptions): Promise<ObjectOf<K>[] | undefined>;
  isNodeGone(name: string): Promise<boolean>;
  eventsOf(object: KubeObject): Promise<KubeEvent[]>;
}
