import * as z from 'zod';
import { instantOf } from '../time.ts';
import { listOf, maybe, text } from './lenient.ts';
import type { KubeObject } from './meta.ts';

/** The API server takes this name from the User-Agent header. */
export const FIELD_MANAGER = 'podmedic';

const annotationFields = z.object({ 'f:metadata': z.object({ 'f:annotations': z.looseObject({}) }) });
const managedFields = listOf(z.object({ manager: text, fieldsV1: maybe(annotationFields) }));

export interface FieldManager {
  readonly name: string;
  /** The keys of the annotations that it has written. */
  readonly annotations: readonly string[];
}

export function managersOf({ metadata }: KubeObject): FieldManager[] {
  return (managedFields.parse(metadata.managedFields) ?? []).map(({ manager = '', fieldsV1 }) => ({
    name: manager,
    annotations: Object.keys(fieldsV1?.['f:metadata']['f:annotations'] ?? {})
      .filter((field) => field.startsWith('f:'))
      .map((field) => field.slice('f:'.length)),
  }));
}

const writes = listOf(z.object({ time: text, subresource: text }));

/** When it was last written, or else when it was made. Its status counts only `withStatus`. */
export function lastEditOf({ metadata }: KubeObject, { withStatus = false } = {}): number | undefined {
  const edits = (writes.parse(metadata.managedFields) ?? []).filter(({ subresource }) => withStatus || !subresource);
  const times = [metadata.creationTimestamp, ...edits.map(({ time }) => time)].flatMap((time) => instantOf(time) ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}
