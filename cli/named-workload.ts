// The one workload that a command is about.
import { UserError } from '../shared/model/errors.ts';
import { quoted } from '../shared/model/input/wording.ts';
import { kindAndName, type KubeObject } from '../shared/model/kubernetes/meta.ts';
import type { ClusterReader } from '../shared/model/ports/cluster.ts';
import { type WorkloadName, workloadNamed } from './diagnose/arguments.ts';

/** `words` are `deploy/cart`, or `deploy cart`. */
export function parseWorkload(words: readonly string[]): WorkloadName {
  const named = workloadNamed(words.join('/'));
  if (!named)
    throw new UserError(`${quoted(words.join(' '))} names no workload; write it like deploy/cart or pod/cart-0`);
  return named;
}

export async function readWorkload(api: ClusterReader, named: WorkloadName, namespace: string): Promise<KubeObject> {
  const object = await api.get(named.kind, namespace, named.name);
  if (!object)
    throw new UserError(`there is no ${kindAndName(named)} in the namespace ${namespace}; name another with -n`);
  return object;
}
