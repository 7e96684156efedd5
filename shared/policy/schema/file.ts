// The policy file as people type it. schemas/policies.schema.json is made from this.
import * as z from 'zod';
import { actionsThat } from '../../model/action-traits.ts';
import { DESTINATION_NAME, OWNERS_CHOICE } from '../../model/destination.ts';
import { durationProblem, durationSchema } from '../../model/duration.ts';
import { crossChecked, oneOrMany, typedText, wholeNumber } from '../../model/input/fields.ts';
import { MODES } from '../../model/policy.ts';
import { SECOND } from '../../model/time.ts';
import { labelKey, matchSchema } from './match.ts';
import { ladderSchema } from './steps.ts';
import { whenSchema } from './when.ts';
import { windowSchema } from './windows.ts';

const MOST_POLICIES = 2000;
/** These change one owner, and a group may have many. */
const OWNER_ACTIONS = actionsThat(({ kind }) => kind === 'change');

const policyLimits = {
  settle: durationSchema.optional().describe('How long a pod must stay Ready to count as well. Default: 1m.'),
  cooldown: durationSchema.optional().describe('The wait after an attempt that did not help. Default: 2m.'),
  actionsPerHour: wholeNumber(0, 1_000_000)
    .optional()
    .describe("The budget for each cluster. A policy's own is a separate one. Default: 60."),
};

const nameSchema = typedText(
  z
    .string({ error: 'give the policy a name, such as restart-crash-loops' })
    .trim()
    .max(100)
    .refine(
      (name) => /^[^\p{Cc}\p{Bidi_Control}]+$/u.test(name),
      'write a name on one line, such as restart-crash-loops',
    ),
);

const DESTINATION_FIX =
  'write the lower-case name of a configured destination; a policy cannot supply a URL or a channel';
const destination = typedText(
  z
    .string({ error: DESTINATION_FIX })
    .refine((name) => name === OWNERS_CHOICE || DESTINATION_NAME.test(name), DESTINATION_FIX),
);

const remind = z
  .union([z.literal('never'), durationSchema], { error: ({ input }) => `${durationProblem(input)}, or "never"` })
  .refine((interval) => interval === 'never' || interval >= SECOND, 'write a longer time, or "never" for no reminders');

const policySchema = crossChecked(
  z.strictObject({
    name: nameSchema.describe('Unique. Attempts are counted by this name, across edits.'),
    mode: z.enum(MODES).optional().describe("Overrides the file's mode, unless that is off."),
    match: matchSchema.optional().describe('Which workloads. Fields are ANDed, list items ORed. Default: all.'),
    when: whenSchema.optional().describe('Which trouble, and when it is due. Default: 5 restarts, or else 5m.'),
    then: ladderSchema.describe('One step, or a ladder: the next step follows when attempts run out.'),
    limits: z.strictObject(policyLimits).nullish().describe('Limits for this policy alone.'),
    windows: oneOrMany(
      windowSchema.meta({ id: 'window' }),
      'list at least one window, or remove the key to act at any time',
    )
      .optional()
      .describe('When it may act. Default: at any time.'),
    groupBy: oneOrMany(labelKey).optional().describe('Pods that agree on these labels share one incident.'),
    notify: oneOrMany(destination, 'name a destination, or remove the key to use the default ones')
      .optional()
      .describe('Names of configured destinations, or $owner for those that the workload picks.'),
    logs: z
      .enum(['none', 'evidence-only', 'notices'])
      .optional()
      .describe('How far log lines travel. Default: notices.'),
    remind: remind.optional().describe('The time between reminders of an open incident, or "never". Default: 24h.'),
  }),
  ({ groupBy = [], then = [] }, report) => {
    const step = then.find(({ action }) => OWNER_ACTIONS.includes(action));
    if (groupBy.length === 0 || !step) return;
    report(['groupBy'], `but a group may span owners, and ${step.action} changes one; remove groupBy or that step`);
  },
);

const named = z.object({ name: nameSchema });

const policiesSchema = oneOrMany(policySchema.meta({ id: 'policy' })).superRefine(
  (policies, context) => {
    if (policies.length > MOST_POLICIES)
      context.addIssue(`which is over ${MOST_POLICIES} policies; join some with "*"`);
    const seen = new Map<string, number>();
    policies.forEach((policy, index) => {
      const name = named.safeParse(policy).data?.name;
      if (name === undefined) return;
      const first = seen.get(name);
      if (first === undefined) seen.set(name, index);
      else {
        const message = `which is a duplicate of policies[${first}].name; give each policy a unique name`;
        context.addIssue({ code: 'custom', path: [index, 'name'], message });
      }
    });
  },
  { when: ({ value }) => Array.isArray(value) },
);

const version = z.literal([1, '1', '1.0'], {
  error: ({ input }) =>
    Number(input) > 1 ? 'but this podmedic reads only version 1; write "version: 1", or upgrade' : 'write "version: 1"',
});

export const fileSchema = z.strictObject({
  version: version.describe('The version of this format: 1.'),
  mode: z.enum(MODES).optional().describe('dry-run (the default), enforce, or off, which stops every policy.'),
  limits: z
    .strictObject({
      ...policyLimits,
      stormThreshold: wholeNumber(0, 1_000_000)
        .optional()
        .describe('More workloads than this with outage causes in ten minutes are a storm. Default: 25.'),
    })
    .nullish()
    .describe('The limits for all policies.'),
  policies: policiesSchema.describe('The first whose match, symptom and causes fit a pod owns it.'),
});
export type PolicyFile = z.output<typeof fileSchema>;
