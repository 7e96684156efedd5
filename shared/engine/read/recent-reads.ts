// The Nodes, claims and Services around a pod. In an outage a thousand workloads ask about the same ones.
import { eventsOf } from '../../diagnosis/observe.ts';
import type { Surroundings } from '../../diagnosis/surroundings.ts';
import { ForbiddenError, messageOf } from '../../model/errors.ts';
import type { KubeEvent } from '../../model/kubernetes/event.ts';
import type { Kind, ObjectOf } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/meta.ts';
import type { ClusterReader, ListOptions } from '../../model/ports/cluster.ts';
import { type Clock, MINUTE, SECOND } from '../../model/time.ts';
import { ExpiringMap } from './expiring-map.ts';

export class RecentReads implements Surroundings {
  private readonly recent: ExpiringMap<Promise<unknown>>;
  private readonly refused = new ExpiringMap<true>(5 * MINUTE, 1000);

  constructor(
    private readonly api: ClusterReader,
    private readonly clock: Clock,
    private readonly onRefusal: (message: string) => void,
    lifetime = 10 * SECOND,
  ) {
    this.recent = new ExpiringMap(lifetime, 100);
  }

  list<K extends Kind>(kind: K, options: ListOptions): Promise<ObjectOf<K>[] | undefined> {
    return this.read(`${kind} ${options.namespace ?? ''}`, JSON.stringify(options), async () => {
      const objects = await this.api.list(kind, options);
      return this.api.isPartial && objects.length === 0 ? undefined : objects;
    });
  }

  async isNodeGone(name: string): Promise<boolean> {
    return (await this.read('a Node', name, async () => !(await this.api.get('Node', '', name)))) ?? false;
  }

  async eventsOf(object: KubeObject): Promise<KubeEvent[]> {
    const { kind = '', metadata } = object;
    return (
      (await this.read(`Event ${metadata.namespace}`, `${kind}/${metadata.name}`, () =>
        eventsOf(this.api, kind, object),
      )) ?? []
    );
  }

  /** `right` stands for all the reads that one refusal speaks for. */
  private read<T>(right: string, what: string, read: () => Promise<T>): Promise<T | undefined> {
    const [key, now] = [`${right} ${what}`, this.clock()];
    if (this.refused.get(right, now)) return Promise.resolve(undefined);
    const known = this.recent.get(key, now) as Promise<T | undefined> | undefined;
    if (known) return known;
    const result = read().catch((error: unknown) => {
      if (error instanceof ForbiddenError) this.refused.set(right, true, now);
      if (!this.api.isPartial) this.onRefusal(messageOf(error));
      return undefined;
    });
    this.recent.set(key, result, now);
    return result;
  }
}
