// Objects are kept as compressed JSON and parsed when asked for: parsed, a dump takes several times its size.
import { UserError } from '../../model/errors.ts';
import { knownKind } from '../../model/kubernetes/kinds.ts';
import { lastEditOf } from '../../model/kubernetes/managed-fields.ts';
import { objectSchema } from '../../model/kubernetes/meta.ts';
import { instantOf, MINUTE, SECOND } from '../../model/time.ts';
import { fieldAt, isRecord, textAt } from './documents.ts';
import { LIMITS } from './limits.ts';
import { type LogName, SavedLogs } from './logs.ts';
import { Shelf, type ShelfPosition } from './shelf.ts';

type Fields = Record<string, unknown>;

/** Times that have passed, unlike a `deletionTimestamp` or a certificate's expiry. */
const PAST_TIMES =
  /"(?:creationTimestamp|last(?:Transition|Update|Heartbeat|Probe|Observed|Schedule)Time|lastTimestamp|eventTime|startTime|startedAt|finishedAt|completionTime)":"([^"]{10,40})"/g;

/** Some of what these hold is secret, and only the time of their last edit bears on a diagnosis. */
const NEVER_KEPT = /^(?:Secret|ConfigMap|CustomResourceDefinition)$/;

/** The kubelet repeats an Event at least this often while it is alive and has something to complain of. */
const EVENT_PERIOD = 6 * MINUTE;

export interface ShelvedObject {
  readonly namespace: string;
  readonly version: number;
  readonly place: ShelfPosition;
}

/** A built-in kind by its name; a custom one with its group, since it may share the name. */
export const kindKey = (ref: { apiVersion: string; kind: string }): string =>
  knownKind(ref) ?? `${ref.kind}.${ref.apiVersion.split('/')[0] ?? ''}`;

/** A fresh string: a part of the input would keep the whole piece that it was cut from in memory. */
const editKey = (...names: string[]): string => JSON.stringify(names);

export class Store {
  newest: number | undefined;
  readonly logs = new SavedLogs();
  /** People describe the one Node that they suspect, so described Nodes are never all there are. */
  hasOnlySomeNodes = false;
  private count = 0;
  private readonly shelf = new Shelf();
  private readonly kinds = new Map<string, Map<string, ShelvedObject>>();
  /** The keys of Events, by the UID of what they are about, or else by its kind and name. */
  private readonly eventsAbout = new Map<string, Set<string>>();
  private readonly namesByUid = new Map<string, string>();
  private readonly edits = new Map<string, number | undefined>();
  private readonly nodesOfReadyPods = new Set<string>();
  private readonly nodesLastHeard = new Map<string, number>();
  private readonly nodesRemoved = new Set<string>();

  serialise(object: Fields): string {
    if (++this.count > LIMITS.objects) {
      throw new UserError(`The input holds more than ${LIMITS.objects} objects. Save one namespace at a time.`);
    }
    const { managedFields, ...metadata } = isRecord(object.metadata) ? object.metadata : {};
    // Of who wrote which field, only who and when is of use.
    const writes = Array.isArray(managedFields) && object.kind !== 'Pod' ? managedFields.filter(isRecord) : undefined;
    const kept = writes?.map(({ manager, time, subresource }) => ({ manager, time, subresource }));
    try {
      return JSON.stringify({ ...object, metadata: { ...metadata, managedFields: kept } });
    } catch {
      throw new UserError('An object in the input contains itself, or is nested too deep. Save it again with kubectl.');
    }
  }

  add(object: Fields): void {
    if (NEVER_KEPT.test(textAt(object, 'kind'))) {
      const { data } = objectSchema.safeParse({ kind: object.kind, metadata: object.metadata });
      if (data) this.edits.set(editKey(data.kind ?? '', data.metadata.namespace, data.metadata.name), lastEditOf(data));
      return;
    }
    const kind = kindKey({ apiVersion: textAt(object, 'apiVersion'), kind: textAt(object, 'kind') });
    const json = this.serialise(object);
    const [namespace, uid] = [textAt(object, 'metadata', 'namespace'), textAt(object, 'metadata', 'uid')];
    const key = `${namespace}/${textAt(object, 'metadata', 'name')}`;
    const version = Number(fieldAt(object, 'metadata', 'resourceVersion'));
    if (!kind.includes('.')) this.noteTimes(object, json);

    const objects = this.kinds.get(kind) ?? new Map<string, ShelvedObject>();
    this.kinds.set(kind, objects);
    // Of two copies of an object, the later one counts, in whichever order the files were named.
    if (version < (objects.get(key)?.version ?? 0)) return;
    objects.set(key, { namespace, version, place: this.shelf.put(json) });
    if (kind === 'Event') this.indexEvent(object, key);
    else if (!kind.includes('.')) this.namesByUid.set(uid, `${kind}/${key}`);
    if (kind === 'Pod') this.noteReadyPod(object);
  }

  lastEdit(kind: string, namespace: string, name: string): number | undefined {
    return this.edits.get(editKey(kind, namespace, name));
  }

  isFull(): boolean {
    return this.count > LIMITS.objects;
  }

  isEmpty(): boolean {
    return this.kinds.size === 0;
  }

  holds(kind: string): boolean {
    return this.kinds.has(kind);
  }

  addLog(name: LogName, tail: string): void {
    const place = this.shelf.put(JSON.stringify(tail));
    this.logs.add(name, () => Promise.resolve(JSON.parse(this.shelf.get(place)) as string));
  }

  read({ place }: ShelvedObject): unknown {
    return JSON.parse(this.shelf.get(place));
  }

  get(kind: string, namespace: string, name: string): ShelvedObject | undefined {
    return this.kinds.get(kind)?.get(`${namespace}/${name}`);
  }

  all(kind: string): Iterable<ShelvedObject> {
    return this.kinds.get(kind)?.values() ?? [];
  }

  /** The Events that name this UID, and those that name none but this object's name. */
  eventsOf(uid: string): ShelvedObject[] {
    const keys = [
      ...(this.eventsAbout.get(uid) ?? []),
      ...(this.eventsAbout.get(this.namesByUid.get(uid) ?? '') ?? []),
    ];
    return keys.flatMap((key) => this.kinds.get('Event')?.get(key) ?? []);
  }

  /** Whether a Node that is not in the input is gone, rather than just not saved. */
  provesNodeGone(name: string): boolean {
    if (this.nodesRemoved.has(name)) return true;
    const nodes = this.kinds.get('Node');
    if (
      !nodes ||
      this.hasOnlySomeNodes ||
      (this.nodesLastHeard.get(name) ?? -Infinity) > (this.newest ?? 0) - EVENT_PERIOD
    )
      return false;
    return [...this.nodesOfReadyPods].every((node) => nodes.has(`/${node}`));
  }

  private noteTimes(object: Fields, json: string): void {
    const note = (instant = NaN): void => {
      if (instant > (this.newest ?? 0)) this.newest = instant;
    };
    for (const [, time] of json.matchAll(PAST_TIMES)) note(instantOf(time));
    const grace = fieldAt(object, 'metadata', 'deletionGracePeriodSeconds');
    const deadline = instantOf(textAt(object, 'metadata', 'deletionTimestamp'));
    if (typeof grace === 'number' && grace >= 0 && deadline !== undefined) note(deadline - grace * SECOND);
  }

  private indexEvent(event: Fields, key: string): void {
    const about = (field: string): string => textAt(event, 'involvedObject', field);
    const subject =
      about('uid') ||
      `${about('kind')}/${about('namespace') || textAt(event, 'metadata', 'namespace')}/${about('name')}`;
    this.eventsAbout.set(subject, (this.eventsAbout.get(subject) ?? new Set<string>()).add(key));

    if (about('kind') === 'Node' && /^(?:RemovingNode|DeletingNode)$/.test(textAt(event, 'reason')))
      this.nodesRemoved.add(about('name'));
    const host = textAt(event, 'source', 'host') || textAt(event, 'reportingInstance');
    const last = instantOf(textAt(event, 'lastTimestamp')) ?? 0;
    if (Number(event.count) > 1 && last > (this.nodesLastHeard.get(host) ?? 0)) this.nodesLastHeard.set(host, last);
  }

  private noteReadyPod(pod: Fields): void {
    const conditions = fieldAt(pod, 'status', 'conditions');
    const ready =
      Array.isArray(conditions) &&
      conditions.some((entry) => textAt(entry, 'type') === 'Ready' && textAt(entry, 'status') === 'True');
    if (ready && !textAt(pod, 'metadata', 'deletionTimestamp'))
      this.nodesOfReadyPods.add(textAt(pod, 'spec', 'nodeName'));
  }
}
