import type { EvidenceLine } from '../model/diagnosis.ts';
import type { Container } from '../model/kubernetes/pod.ts';
import { parseQuantity } from '../model/kubernetes/quantity.ts';

export const MEBIBYTE = 1024 ** 2;

/** The memory limit in bytes, or Infinity if there is none. */
export function memoryLimitOf({ resources }: Container): number {
  const limit = parseQuantity(resources?.limits?.memory) ?? 0;
  return limit > 0 ? limit : Infinity;
}

export function memoryLimitLine({ name, resources }: Container): EvidenceLine {
  const limit = resources?.limits?.memory;
  return { source: 'spec', text: limit ? `${name} has a memory limit of ${limit}` : `${name} has no memory limit` };
}
