// What an object shows of the manifest that its team deploys.
import * as z from 'zod';
import { jsonText } from '../json-text.ts';
import { listOf, text } from './lenient.ts';
import { FIELD_MANAGER } from './managed-fields.ts';
import type { KubeObject } from './meta.ts';
import { isApplied, isCoveredBy, type Patch } from './strategic-patch.ts';

const managers = listOf(z.object({ manager: text, fieldsV1: z.unknown().optional() }));

/** Whether a deploy has brought the patch's values. Helm 3 leaves no trace of a value that was there already. */
export function isInManifest(patch: Patch, object: KubeObject): boolean {
  const { annotations, managedFields } = object.metadata;
  const lastApplied = annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  if (lastApplied !== undefined && isApplied(patch, jsonText.safeParse(lastApplied).data)) return true;
  const others = (managers.parse(managedFields) ?? []).filter(({ manager }) => manager !== FIELD_MANAGER);
  return isApplied(patch, object) && others.some(({ fieldsV1 }) => isCoveredBy(patch, fieldsV1));
}
