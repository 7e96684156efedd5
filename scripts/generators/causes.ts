import { CATALOGUE } from '../../shared/diagnosis/catalogue.ts';
import { NEXT_STEPS } from '../../shared/diagnosis/next-step.ts';
import { type Cause, CAUSES, OUTAGE_CAUSES, SYMPTOMS } from '../../shared/model/diagnosis.ts';
import { ANY_CAUSE, ownSubcausesOf } from '../../shared/model/subcause.ts';

const HEADINGS = {
  'crash-loop': 'A container keeps restarting',
  'image-pull': 'An image cannot be pulled',
  'not-starting': 'A pod does not start or become ready',
  terminating: 'A pod does not go away',
  failed: 'A pod was stopped by its node',
  'job-stalled': 'A Job does not get on',
  'no-pods': 'A workload is refused its pods',
  'job-failed': 'A Job has failed',
  overdue: 'Something takes too long',
  'recurring-crash': 'A container crashes now and then',
  any: 'No answer',
} as const;

const KIND_NAMED: Partial<Record<Cause, string>> = {
  'job-cannot-create-pods': 'job',
  'deadline-exceeded': 'job',
  'job-hung': 'job',
  'cannot-create-pods': 'deployment',
  'schedule-missed': 'cronjob',
};

const RECURRING = `The causes are those of a crash loop. It is reported at three crashes of one container in six hours, the last after
more than ten minutes of running. A container that exits 0 by itself has not crashed.`;

function subcauseTable(meanings: Readonly<Record<string, string>>): string {
  const rows = Object.entries(meanings).map(([name, meaning]) => `| \`${name}\` | ${meaning} |`);
  return ['| Subcause | Meaning |', '|---|---|', ...rows].join('\n');
}

const INTRODUCTION = `<!-- Made from shared/diagnosis/catalogue.ts and shared/model/subcause.ts by "npm run generate". -->

# Causes

A symptom is what a pod's status shows; a cause is why. Both are the names that \`podmedic diagnose\` prints and that
[policies](policies.md) match. Each cause is listed under its usual symptom, but can turn up under another.

The advice here is the general one. A finding gives more specific advice, and another command, where its evidence
allows. An outage cause is one that many workloads get at once when something shared is down; the storm
[guard](guards.md) counts those.

A subcause is the finer name, written as in \`unschedulable/taint\`. It is left out where the evidence does not settle it. Any
cause can have these two:

${subcauseTable(ANY_CAUSE)}`;

function section(cause: Cause): string {
  const { symptom, recognised, advice, newPodHelps, step } = CATALOGUE[cause];
  const kind = KIND_NAMED[cause] ?? 'pod';
  const target = {
    kind,
    namespace: 'NAMESPACE',
    name: kind.toUpperCase(),
    container: 'CONTAINER',
    node: 'NODE',
  } as const;
  const subcauses = ownSubcausesOf(cause);
  return [
    `### \`${cause}\`\n`,
    `- **Recognised by:** ${recognised}`,
    `- **What to do:** ${advice}`,
    `- **Next step:** \`${NEXT_STEPS[step]({ ...target, previous: symptom === 'crash-loop' })}\``,
    `- **A new pod helps:** ${newPodHelps}${OUTAGE_CAUSES.includes(cause) ? '. This is an outage cause.' : ''}`,
    ...(Object.keys(subcauses).length > 0 ? ['', subcauseTable(subcauses)] : []),
  ].join('\n');
}

export function files(): Record<string, string> {
  const parts = [...SYMPTOMS, 'any' as const].flatMap((symptom) => [
    `## ${HEADINGS[symptom]}${symptom === 'any' ? '' : ` (\`${symptom}\`)`}`,
    ...(symptom === 'recurring-crash' ? [RECURRING] : []),
    ...CAUSES.filter((cause) => CATALOGUE[cause].symptom === symptom).map(section),
  ]);
  return { 'docs/causes.md': `${[INTRODUCTION, ...parts].join('\n\n')}\n` };
}
