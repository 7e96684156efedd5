import * as z from 'zod';
import {
  type ActionName,
  ACTIONS,
  actionsThat,
  type StepOption,
  touchesCluster,
  TRAITS,
} from '../../model/action-traits.ts';
import { durationSchema } from '../../model/duration.ts';
import { HOLD_CODES } from '../../model/hold.ts';
import { crossChecked, flagSchema, oneOrMany, wholeNumber } from '../../model/input/fields.ts';
import { choiceFix, listed } from '../../model/input/wording.ts';
import { LIFTABLE_GUARDS, type Step } from '../../model/policy.ts';
import { FIX_NAMES, type FixName } from '../../model/remedy.ts';
import { DAY, HOUR, SECOND } from '../../model/time.ts';
import { memorySchema } from './memory.ts';

const UNLIFTABLE_FIXES: Readonly<Record<string, string>> = {
  paused: 'remove it; "podmedic resume" ends a pause',
  'opted-out': 'remove it, and take the podmedic/ignore annotation off the workload',
  cooldown: 'remove it, and shorten limits.cooldown',
  budget: 'remove it, and raise limits.actionsPerHour',
};

const guard = z.enum(LIFTABLE_GUARDS, {
  error: ({ input }) => {
    const code = HOLD_CODES.find((known) => known === input);
    return code
      ? `which cannot be lifted; ${UNLIFTABLE_FIXES[code] ?? 'remove it'}`
      : choiceFix(input, LIFTABLE_GUARDS);
  },
});

const action = z.enum(ACTIONS, {
  error: ({ input }) =>
    typeof input === 'string' && /^(force-?delete|restart|kill)/i.test(input)
      ? 'write "delete-pod", with force: true to skip the grace period'
      : choiceFix(input, ACTIONS),
});

const attempts = z.union([z.literal('unlimited'), wholeNumber(1, 1000)], {
  error: 'write a whole number from 1 to 1000, or "unlimited"',
});

const finalizer = z
  .string()
  .max(317)
  .regex(/^[\w.-]+(\/[\w.-]+)*$/, {
    error: "write one finalizer's full name, with no wildcard, as in example.com/cleanup",
  });

const fix = z.enum(FIX_NAMES, { error: ({ input }) => choiceFix(input, FIX_NAMES) });

const lasts = durationSchema.refine((duration) => duration >= SECOND && duration <= 7 * DAY, {
  error: 'write a time from 1s to 7d, as in 2h',
});

const takersOf = (option: StepOption): string => listed(actionsThat(({ options }) => options.includes(option)));

/** An action that takes a maximum and no list of fixes is the memory fix itself. */
function fixesOf(action: ActionName, named: readonly FixName[]): readonly FixName[] {
  const { options } = TRAITS[action];
  if (options.includes('fixes')) return named;
  return options.includes('maxMemory') ? ['memory'] : [];
}

const stepSchema = crossChecked(
  z.strictObject(
    {
      action: action.describe('What to do.'),
      attempts: attempts.optional().describe('How often it may fail before the next step follows. Default: 1.'),
      force: flagSchema.optional().describe('For delete-pod: skip the grace period. Default: false.'),
      canary: flagSchema.optional().describe('Treat one pod first; false treats every due pod at once. Default: true.'),
      allow: oneOrMany(guard).optional().describe('Guards to lift for this step.'),
      finalizers: oneOrMany(finalizer).optional().describe('For remove-finalizers: the only ones that it removes.'),
      fixes: oneOrMany(fix).optional().describe('For apply-fix and rerun-job: the only fixes that it applies.'),
      maxMemory: memorySchema.optional().describe('The largest memory limit that it may set, as in 4Gi.'),
      maxNodes: wholeNumber(1, 1000).optional().describe('For quarantine-node: how many at a time. Default: 1.'),
      lasts: lasts.optional().describe('For quarantine-node: when the taint ends by itself. Default: 2h.'),
      approval: z
        .enum(['required'], { error: 'write "required", or remove it' })
        .optional()
        .describe('Hold the step until a person approves it.'),
      waitUntil: z
        .enum(['cleared'], { error: 'write "cleared", or remove it' })
        .optional()
        .describe('Hold the step until what the pod waits on is seen to be back.'),
    },
    {
      error: ({ code, input }) =>
        code === 'invalid_type'
          ? `write a step, as in {action: ${ACTIONS.find((name) => name === input) ?? 'notify'}}`
          : undefined,
    },
  ),
  (step, report, invalid) => {
    const { action, force, canary, finalizers = [], fixes = [] } = step;
    if (action === undefined) return;
    const takes = (option: StepOption): boolean => TRAITS[action].options.includes(option);
    if (force && !takes('force'))
      report(['force'], `but only ${takersOf('force')} can force, not ${action}; remove it`);
    if (canary && !takes('canary')) {
      report(['canary'], `but ${action} acts once on each target, with no canary; remove it`);
    }
    if (finalizers.length > 0 && !takes('finalizers')) {
      report(['finalizers'], `but only ${takersOf('finalizers')} takes them, not ${action}; remove it`);
    }
    if (finalizers.length === 0 && takes('finalizers') && !invalid.has('finalizers')) {
      report(['finalizers'], `name the ones that ${action} may remove, as in finalizers: [example.com/cleanup]`);
    }
    for (const option of ['fixes', 'maxMemory', 'maxNodes', 'lasts'] as const) {
      if (step[option] !== undefined && !takes(option))
        report([option], `but that is for ${takersOf(option)}, not ${action}; remove it`);
    }
    if (step.approval && !touchesCluster({ action }))
      report(['approval'], `but ${action} does nothing that could be approved; remove it`);
    if (invalid.has('fixes')) return;
    if (takes('fixes') && TRAITS[action].kind === 'change' && fixes.length === 0) {
      report(['fixes'], `name the ones that ${action} may apply, as in fixes: [startup-time]`);
    }
    if (fixesOf(action, fixes).includes('memory') && step.maxMemory === undefined && !invalid.has('maxMemory')) {
      report(['maxMemory'], `say how far ${action} may raise a limit, as in maxMemory: 4Gi`);
    }
  },
);

const NO_STEP = 'write a step, as in then: {action: notify}';
const unlimitedStep = z.object({ attempts: z.literal('unlimited') });

export const ladderSchema = oneOrMany(stepSchema.meta({ id: 'step' }), NO_STEP).superRefine(
  (steps, context) => {
    const index = steps.slice(0, -1).findIndex((step) => unlimitedStep.safeParse(step).success);
    if (index < 0) return;
    const message = 'but then the next step could never follow; give a number, or remove the later steps';
    context.addIssue({ code: 'custom', path: [index, 'attempts'], message });
  },
  { when: ({ value }) => Array.isArray(value) },
);

export const toStep = (step: z.output<typeof stepSchema>): Step => ({
  action: step.action,
  attempts: step.attempts === 'unlimited' ? Infinity : (step.attempts ?? 1),
  force: step.force ?? false,
  canary: step.canary ?? true,
  allow: step.allow ?? [],
  finalizers: step.finalizers ?? [],
  fixes: fixesOf(step.action, step.fixes ?? []),
  maxMemory: step.maxMemory,
  maxNodes: step.maxNodes ?? 1,
  lasts: step.lasts ?? 2 * HOUR,
  waitUntil: step.waitUntil,
  approval: step.approval,
});
