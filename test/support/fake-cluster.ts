// An API server in memory, behind the Cluster port. test/support/simulation.ts supplies its controllers and kubelet.
import { ForbiddenError } from '../../shared/model/errors.ts';
import { KINDS } from '../../shared/model/kubernetes/kinds.ts';
import { lastEditOf } from '../../shared/model/kubernetes/managed-fields.ts';
import type { Cluster, ListOptions, Write, WriteResult } from '../../shared/model/ports/cluster.ts';
import { START, timestamp } from './builders.ts';

function selects(selector: string | undefined, valueOf: (key: string) => string | undefined) {
  const among = /^(\S+) in \((.*)\)$/.exec(selector ?? '');
  if (among) return among[2]!.split(',').includes(valueOf(among[1]!) ?? '');
  return (selector?.split(',') ?? []).every((term) => {
    const [key, value] = term.split('=');
    return value === undefined ? valueOf(key!) !== undefined : valueOf(key!) === value;
  });
}

const LIST_KEYS = { containers: 'name', initContainers: 'name', volumes: 'name', volumeMounts: 'mountPath' };

function mergeList(items: any[] = [], changes: any, key: string) {
  const merged = new Map(items.map((item) => [item[key], item]));
  for (const change of changes) {
    if (change.$patch === 'delete') merged.delete(change[key]);
    else merged.set(change[key], merge(merged.get(change[key]), change, true));
  }
  return merged.size > 0 ? [...merged.values()] : undefined;
}

function merge(target: any, patch: any, isStrategic = false): any {
  if (patch === null || typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const { $patch, '$deleteFromPrimitiveList/finalizers': removed, ...fields } = patch;
  const result = $patch === 'replace' ? {} : { ...target };
  if (removed) result.finalizers = result.finalizers.filter((name: string) => !removed.includes(name));
  for (const [key, value] of Object.entries(fields)) {
    if (value === null) delete result[key];
    else if (isStrategic && LIST_KEYS[key]) result[key] = mergeList(result[key], value, LIST_KEYS[key]);
    else result[key] = merge(result[key], value, isStrategic && $patch !== 'replace');
  }
  return result;
}

export class FakeCluster implements Cluster {
  /** The cluster's own clock. */
  now = START;
  skew = 0;
  readonly objects = new Map<string, any>();
  /** Every write that changed something, Events aside, with the object as it was before. */
  readonly writes: { write: Write; before: any; at: number }[] = [];
  readonly events: Extract<Write, { verb: 'event' }>[] = [];
  readonly forbidden = new Set<string>();
  refuse: (write: Write) => WriteResult | undefined = () => undefined;
  logOf: (pod: any, container?: string) => string = () => '';
  private serial = 0;

  add(object: any) {
    const serial = ++this.serial;
    object.apiVersion ??= (KINDS as any)[object.kind]?.apiVersion ?? 'v1';
    const namespace = ['Node', 'Namespace'].includes(object.kind) ? '' : 'shop';
    const creationTimestamp = timestamp(this.now);
    const uid = `uid-${serial}`;
    object.metadata = {
      namespace,
      uid,
      creationTimestamp,
      generation: 1,
      resourceVersion: `${serial}`,
      ...object.metadata,
    };
    this.objects.set(object.metadata.uid, object);
    return object;
  }

  /** Changes an object in place, as its owner or a controller would. */
  edit(object: any, patch: object, isStrategic = false) {
    const merged = merge(object, patch, isStrategic);
    if (JSON.stringify(merged) === JSON.stringify(object)) return;
    const specChanged = JSON.stringify(merged.spec) !== JSON.stringify(object.spec);
    Object.assign(object, merged);
    object.metadata.resourceVersion = `${++this.serial}`;
    if (specChanged) object.metadata.generation += 1;
    const { deletionGracePeriodSeconds, finalizers } = object.metadata;
    if (deletionGracePeriodSeconds === 0 && !finalizers?.length) this.objects.delete(object.metadata.uid);
  }

  remove(object: any, grace = 0) {
    const asked = timestamp(this.now + grace * 1000);
    const deletionTimestamp = [object.metadata.deletionTimestamp ?? asked, asked].sort()[0];
    this.edit(object, { metadata: { deletionTimestamp, deletionGracePeriodSeconds: grace } });
  }

  all(kind: string): any[] {
    return [...this.objects.values()].filter((object) => object.kind === kind);
  }

  async get(kind: string, namespace: string, name: string): Promise<any> {
    this.authorize('get', kind);
    const found = this.all(kind).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
    return found && JSON.parse(JSON.stringify(found));
  }

  async list(kind: string, { namespace, labelSelector, fieldSelector }: ListOptions): Promise<any[]> {
    this.authorize('list', kind);
    const found = this.all(kind).filter(
      (object) =>
        (namespace === undefined || object.metadata.namespace === namespace) &&
        selects(labelSelector, (key) => object.metadata.labels?.[key]) &&
        selects(fieldSelector, (path) => path.split('.').reduce((part, key) => part?.[key], object)),
    );
    return JSON.parse(
      JSON.stringify(found, (key, value) => (kind === 'Pod' && key === 'managedFields' ? undefined : value)),
    );
  }

  getCustom({ kind, namespace, name }: { kind: string; namespace: string; name: string }) {
    return this.get(kind, namespace, name);
  }

  async lastEdit(kind: string, namespace: string, name: string) {
    const object = await this.get(kind, namespace, name);
    return object && lastEditOf(object);
  }

  async logs({ namespace, name }: { namespace: string; name: string }, container?: string) {
    const pod = await this.get('Pod', namespace, name);
    return pod && this.logOf(pod, container);
  }

  clockSkew() {
    return this.skew;
  }

  async write(write: Write): Promise<WriteResult> {
    const refusal = this.refuse(write);
    if (refusal) return refusal;
    if (write.verb === 'event') {
      this.events.push(write);
      return { outcome: 'done' };
    }
    if (write.verb === 'create') return this.create(write);
    const object = this.objects.get(write.target.uid);
    if (!object) return { outcome: 'gone' };
    const version = write.verb === 'patch' ? write.resourceVersion : undefined;
    if (version !== undefined && version !== object.metadata.resourceVersion) return { outcome: 'conflict' };

    this.writes.push({ write, before: structuredClone(object), at: this.now });
    if (write.verb === 'patch') this.patch(object, write);
    else this.remove(object, (write.verb === 'delete' && write.force) || object.status?.phase === 'Failed' ? 0 : 30);
    return { outcome: 'done' };
  }

  private async create(write: any): Promise<WriteResult> {
    const { kind, metadata } = write.body;
    if (await this.get(kind, write.target.namespace, metadata.name))
      return { outcome: 'refused', message: 'it already exists' };
    this.writes.push({ write, before: undefined, at: this.now });
    this.add(JSON.parse(JSON.stringify(write.body)));
    return { outcome: 'done' };
  }

  /** Whoever patches an object becomes one of its field managers, unless the patch itself says who they are. */
  private patch(object: any, { body, type }: any) {
    const others = (object.metadata.managedFields ?? []).filter(({ manager }: any) => manager !== 'podmedic');
    const entries = body.metadata?.managedFields ?? [...others, { manager: 'podmedic' }];
    const managedFields = entries.filter(({ manager }: any) => manager);
    this.edit(object, { ...body, metadata: { ...body.metadata, managedFields } }, type === 'strategic');
  }

  private authorize(verb: string, kind: string) {
    if (this.forbidden.has(kind)) throw new ForbiddenError(`may not ${verb} ${kind}`);
  }
}
