// One object's description, and what every kind's has.
import { KINDS, type Kind } from '../../../model/kubernetes/kinds.ts';
import { iso } from '../../../model/time.ts';
import type { EventRow } from './event-rows.ts';
import type { Fields } from './fields.ts';

export interface Description {
  readonly kind: Kind | 'Endpoints';
  readonly fields: Fields;
  readonly events: readonly EventRow[];
}

/** A description, once it is known when it was made. */
export interface Dated extends Description {
  readonly present: number;
  /** From a table beside it, or from its owner's Events. */
  readonly age?: number;
}

export type Made = Record<string, unknown>;

export const before = ({ present }: Dated, age: number | undefined): string | undefined =>
  age === undefined ? undefined : iso(Math.max(0, present - age));

/** A description has no UID, so its names stand for one. */
const uidOf = (kind: string, namespace: string | undefined, name: string): string =>
  `${kind}/${namespace ?? ''}/${name}`;

export function metadataIn(described: Dated): Made {
  const { kind, fields } = described;
  const [namespace, name = ''] = [fields.text('Namespace'), fields.text('Name')];
  const [, ownerKind, ownerName = ''] =
    /^(\w{1,63})\/(\S{1,253})/.exec(fields.text('Controlled By', 'Controllers', 'Created By') ?? '') ?? [];
  const owner = ownerKind && {
    apiVersion: Object.hasOwn(KINDS, ownerKind) ? KINDS[ownerKind as Kind].apiVersion : 'unknown/v1',
    ...{ kind: ownerKind, name: ownerName, uid: uidOf(ownerKind, namespace, ownerName), controller: true },
  };
  return {
    ...{ name, namespace, uid: uidOf(kind, namespace, name) },
    creationTimestamp: fields.time('CreationTimestamp') ?? before(described, described.age),
    labels: fields.pairs('Labels'),
    annotations: fields.pairs('Annotations'),
    ownerReferences: owner ? [owner] : undefined,
  };
}

export const conditionsIn = (
  fields: Fields,
  key = 'Conditions',
): { type: string; status?: string; reason?: string }[] =>
  fields
    .rows(key)
    .flatMap(([type = '', status = '', reason]) =>
      /^(?:True|False|Unknown)$/.test(status) ? { type, status, reason } : [],
    );
