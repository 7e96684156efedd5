import type { PauseScope } from '../../shared/engine/operator/pauses.ts';
import { UserError } from '../../shared/model/errors.ts';
import { quoted } from '../../shared/model/input/wording.ts';
import { kindAndName, NAMESPACE_NAME } from '../../shared/model/kubernetes/meta.ts';
import { workloadNamed } from '../diagnose/arguments.ts';
import type { StateOptions } from '../options.ts';

export interface ScopeOptions extends StateOptions {
  readonly cluster?: readonly string[];
  readonly namespace?: readonly string[];
  readonly workload?: readonly string[];
}

const MOST_SCOPES = 200;

/** As incidents name it. A custom resource goes by its own kind, as in Rollout/cart. */
function workloadOf(typed: string): string {
  const named = workloadNamed(typed);
  if (named) return kindAndName(named);
  if (/^[A-Z][A-Za-z0-9]{0,62}\/[a-z0-9][\w.=,/-]{0,252}$/.test(typed)) return typed;
  throw new UserError(
    `${quoted(typed)} names no workload; write it like deploy/cart, or Rollout/cart for a custom resource`,
  );
}

/** A name that nothing can have is refused, because its pause would stop nothing and look as if it did. */
export function scopesFrom({ cluster, namespace, workload }: ScopeOptions): PauseScope[] {
  const refuse = (flag: string, value: string | undefined): void => {
    if (value === undefined) return;
    throw new UserError(`--${flag} is ${quoted(value)}; give an exact ${flag} name, or leave the flag out for all`);
  };
  refuse(
    'namespace',
    namespace?.find((name) => !NAMESPACE_NAME.test(name)),
  );
  refuse(
    'cluster',
    cluster?.find((name) => name === '' || name.includes('*')),
  );

  if (workload && !namespace)
    throw new UserError(`say which namespace ${workload.map((name) => quoted(name)).join(', ')} is in, with -n`);
  const workloads = workload?.map(workloadOf);
  const each = (names: readonly string[] | undefined): (string | undefined)[] =>
    names ? [...new Set(names)] : [undefined];
  const scopes = each(cluster).flatMap((cluster) =>
    each(namespace).flatMap((namespace) =>
      each(workloads).map((workload) => ({ cluster, namespace, ...(workload !== undefined && { workload }) })),
    ),
  );
  if (scopes.length > MOST_SCOPES) throw new UserError(`that is over ${MOST_SCOPES} namespaces; pause a whole cluster`);
  return scopes;
}
