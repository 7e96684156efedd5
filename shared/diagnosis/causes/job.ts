import { type EventFacts, eventLine } from '../events.ts';
import { firstMatch } from '../patterns.ts';
import type { RuleResult } from '../rule.ts';

const REFUSALS: readonly (Pick<RuleResult, 'advice' | 'step'> & { readonly pattern: RegExp; readonly why: string })[] =
  [
    {
      pattern: /error looking up service account|serviceaccounts? \S{1,260} not found/,
      why: 'its service account does not exist',
      advice:
        "Create the service account in the Job's namespace; the Job then goes on by itself. A Helm hook needs its service account made by an earlier hook.",
      step: 'accounts',
    },
    {
      pattern: /exceeded quota|failed quota|usage per (?:Container|Pod)|limit to request ratio/,
      why: "they do not fit the namespace's quota or limit range",
      advice: "Set or lower the pod's requests and limits, raise the quota, or remove what uses it up.",
      step: 'quota',
    },
    {
      pattern: /failed calling (?:admission )?webhook/,
      why: 'an admission webhook does not answer',
      advice: "Bring the webhook's service back, or narrow its selector or `failurePolicy`. It blocks other pods too.",
      step: 'webhooks',
    },
    {
      pattern: /violates PodSecurity|security (?:context constraint|policy)|denied (?:the )?request/i,
      why: 'an admission policy refuses them',
      advice:
        "Change the Job's pod template to meet the policy that the Event names. A template cannot be edited, so make the Job again.",
    },
  ];

export function cannotCreatePods(failure: EventFacts): RuleResult {
  const { why, pattern, ...rest } = firstMatch(REFUSALS, failure.message) ?? {};
  return {
    cause: 'job-cannot-create-pods',
    summary: `The Job cannot create its pods${why ? `: ${why}` : ''}.`,
    evidence: [eventLine(failure)],
    ...rest,
  };
}
