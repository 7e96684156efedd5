import * as z from 'zod';
import { type Cause, CAUSES, type Symptom, SYMPTOMS } from '../../model/diagnosis.ts';
import { durationSchema } from '../../model/duration.ts';
import { crossChecked, oneOrMany, wholeNumber } from '../../model/input/fields.ts';
import { choiceFix } from '../../model/input/wording.ts';
import { REMEDIES } from '../../model/remedy.ts';
import { CAUSE_NAMES, fitsCauses } from '../causes.ts';
import { coversPatterns } from '../pattern.ts';
import { containerPattern, EMPTY_FILTER } from './match.ts';

export const MOST_RESTARTS = 100_000;

/** People write what kubectl shows them. */
const KUBECTL_STATUS: Readonly<Record<string, `symptom: ${Symptom}` | `causes: [${Cause}]`>> = {
  crashloopbackoff: 'symptom: crash-loop',
  imagepullbackoff: 'symptom: image-pull',
  errimagepull: 'symptom: image-pull',
  pending: 'symptom: not-starting',
  containercreating: 'symptom: not-starting',
  oomkilled: 'causes: [out-of-memory]',
  oom: 'causes: [out-of-memory]',
  createcontainerconfigerror: 'causes: [config-missing]',
  invalidimagename: 'causes: [image-invalid]',
};

function wordFix(input: unknown, known: readonly string[], otherwise: string, others: readonly string[]): string {
  const word = typeof input === 'string' ? input.toLowerCase() : '';
  if (others.includes(word)) return `${otherwise}; write it under that key`;
  if (Object.hasOwn(KUBECTL_STATUS, word))
    return `which is Kubernetes' word for it; write ${KUBECTL_STATUS[word] ?? ''}`;
  return word.includes(',') ? 'write several as a list, as in [a, b]' : choiceFix(input, known);
}

const symptom = z.enum(SYMPTOMS, {
  error: ({ input }) => wordFix(input, SYMPTOMS, 'which is one of the "causes"', CAUSES),
});

function causeFix(input: unknown): string {
  const word = typeof input === 'string' ? input.toLowerCase() : '';
  const [head = '', tail] = word.split('/');
  const siblings = CAUSE_NAMES.filter((name) => name.startsWith(`${head}/`));
  if (tail !== undefined && siblings.length > 0) return choiceFix(input, siblings);
  const whole = CAUSE_NAMES.find((name) => name.endsWith(`/${word}`));
  if (whole) return `which is a subcause; write it after its cause, as in ${whole}`;
  return wordFix(input, CAUSES, 'which is a "symptom"', SYMPTOMS);
}

const cause = z.enum(CAUSE_NAMES, { error: ({ input }) => causeFix(input) }).meta({ id: 'cause' });
const remedy = z.enum(REMEDIES, { error: ({ input }) => choiceFix(input, REMEDIES) });

export const whenSchema = crossChecked(
  z.strictObject({
    symptom: oneOrMany(symptom, EMPTY_FILTER).optional().describe('What the trouble looks like.'),
    causes: oneOrMany(cause, EMPTY_FILTER)
      .optional()
      .describe('What the diagnosis must have found, as in unschedulable or unschedulable/taint.'),
    exceptCauses: oneOrMany(cause).optional().describe('Causes to leave to later policies.'),
    remedy: oneOrMany(remedy, EMPTY_FILTER).optional().describe('What the best next step must be.'),
    containers: oneOrMany(containerPattern, EMPTY_FILTER).optional().describe('Only these containers make it due.'),
    exceptContainers: oneOrMany(containerPattern).optional().describe('These containers never make it due.'),
    exitCodes: oneOrMany(wholeNumber(0, 255), EMPTY_FILTER).optional().describe('Only these exit codes make it due.'),
    restarts: wholeNumber(0, MOST_RESTARTS).optional().describe('Due at this many restarts of one container.'),
    within: durationSchema.optional().describe('For recurring-crash: the time in which the crashes are counted.'),
    for: durationSchema.optional().describe('Due once in trouble for this long, as in 5m or 1h30m.'),
  }),
  (when, report) => {
    if (!CAUSE_NAMES.some((name) => fitsCauses(when, name))) {
      report(['exceptCauses'], 'which leaves no cause to match; name each cause in only one of the two lists');
    }
    if (when.within !== undefined && !when.symptom?.includes('recurring-crash')) {
      report(
        ['within'],
        'but only recurring crashes are counted over a time; add "symptom: recurring-crash", or remove it',
      );
    }
    if (coversPatterns(when.exceptContainers ?? [], when.containers ?? ['*'])) {
      report(['exceptContainers'], 'which leaves no container; narrow it');
    }
  },
);
