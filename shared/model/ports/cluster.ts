import type { Controller } from '../kubernetes/controller.ts';
import type { Kind, ObjectOf } from '../kubernetes/kinds.ts';
import type { ObjectRef } from '../kubernetes/meta.ts';

export type ConfigKind = 'ConfigMap' | 'Secret';

export interface ListOptions {
  /** Absent: all namespaces. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/**
 * Reads are never served from a cache, and objects come with `apiVersion` and `kind` filled in. Calls throw
 * ForbiddenError, naming the verb and resource, or UnavailableError, naming the cluster.
 */
export interface ClusterReader {
  /** It holds only what somebody saved, so an empty list does not show that there is none. */
  readonly isPartial?: boolean;
  /** Undefined if there is no such object. `namespace` is '' for a Node or a Namespace. */
  get<K extends Kind>(kind: K, namespace: string, name: string): Promise<ObjectOf<K> | undefined>;
  /** Pods come without their `managedFields`. */
  list<K extends Kind>(kind: K, options: ListOptions): Promise<ObjectOf<K>[]>;
  /** A custom resource, found through discovery. Undefined if it, or its kind, does not exist. */
  getCustom(ref: Omit<ObjectRef, 'uid'>): Promise<Controller | undefined>;
  /** When it was last written, from its metadata alone: its content is never asked for. Undefined if there is none. */
  lastEdit(kind: ConfigKind, namespace: string, name: string): Promise<number | undefined>;
  /** The end of a log, bounded in size. Undefined if there is none. Throws if it takes more than a few seconds. */
  logs(pod: { namespace: string; name: string }, container: string, previous: boolean): Promise<string | undefined>;
  /** How far the cluster's clock is ahead of ours, as of the last reply. 0 while that is under two seconds. */
  clockSkew(): number;
}

/** Every write but `event` and `create` applies only to the object with the target's UID. */
export type Write =
  | { readonly verb: 'delete'; readonly target: ObjectRef; readonly force: boolean }
  | { readonly verb: 'evict'; readonly target: ObjectRef }
  /** Makes a new object of the target's kind, in its namespace. It is refused if the name is taken. */
  | { readonly verb: 'create'; readonly target: ObjectRef; readonly body: Readonly<Record<string, unknown>> }
  | {
      readonly verb: 'patch';
      readonly target: ObjectRef;
      readonly subresource?: 'status' | 'scale' | 'resize';
      readonly type: 'merge' | 'strategic';
      /** The adapter adds `metadata.uid`, and `metadata.resourceVersion` if one is given here. */
      readonly body: Readonly<Record<string, unknown>>;
      readonly resourceVersion?: string;
    }
  | {
      readonly verb: 'event';
      readonly target: ObjectRef;
      readonly type: 'Normal' | 'Warning';
      readonly reason: string;
      readonly message: string;
    };

export type WriteResult =
  | { readonly outcome: 'done' }
  /** The target no longer exists, or another object has its name. */
  | { readonly outcome: 'gone' }
  /** The target changed since `resourceVersion`. */
  | { readonly outcome: 'conflict' }
  /** By RBAC, admission or validation; or, for an eviction, by a PodDisruptionBudget. Nothing was changed. */
  | { readonly outcome: 'refused' | 'disruption-budget'; readonly message: string };

export interface Cluster extends ClusterReader {
  /** Sent once, and over within 15 s. If it throws, the write may or may not have taken effect. */
  write(write: Write): Promise<WriteResult>;
}
