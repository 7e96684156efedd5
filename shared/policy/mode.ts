import { type Mode, MODES, type Policy, type PolicySet } from '../model/policy.ts';

/** `--enforce` does not override `mode: off`, so that editing the file always stops a running podmedic. */
export function withFlags(
  set: PolicySet,
  { enforce, dryRun }: { readonly enforce?: boolean; readonly dryRun?: boolean },
): { set: PolicySet; cap?: Mode } {
  return { set: enforce && set.mode !== 'off' ? { ...set, mode: 'enforce' } : set, ...(dryRun && { cap: 'dry-run' }) };
}

export function effectiveMode(set: PolicySet, policy: Pick<Policy, 'mode'>, cap: Mode = 'enforce'): Mode {
  const wanted = set.mode === 'off' ? 'off' : (policy.mode ?? set.mode);
  return MODES.indexOf(cap) < MODES.indexOf(wanted) ? cap : wanted;
}
