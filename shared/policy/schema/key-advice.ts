import type { KeyAdvice } from '../../model/input/validate.ts';
import { listed } from '../../model/input/wording.ts';

/** Where each key belongs, for one that is spelt right and indented wrongly. */
const HOMES: Readonly<Record<string, readonly string[]>> = {
  'at the top level': ['version', 'policies'],
  'under the top-level "limits"': ['stormThreshold'],
  'under "limits"': ['settle', 'cooldown', 'actionsPerHour'],
  'directly under a policy': [
    'mode',
    'match',
    'when',
    'then',
    'limits',
    'windows',
    'groupBy',
    'notify',
    'logs',
    'remind',
  ],
  'under a policy\'s "match"': [
    'clusters',
    'namespaces',
    'exceptNamespaces',
    'kinds',
    'names',
    'exceptNames',
    'labels',
    'exceptLabels',
    'namespaceLabels',
    'annotations',
  ],
  'under a policy\'s "when"': [
    'symptom',
    'causes',
    'exceptCauses',
    'containers',
    'exceptContainers',
    'exitCodes',
    'remedy',
    'restarts',
    'for',
  ],
  'in a step under "then"': [
    'action',
    'attempts',
    'force',
    'canary',
    'allow',
    'finalizers',
    'fixes',
    'maxMemory',
    'maxNodes',
    'lasts',
    'waitUntil',
    'approval',
  ],
  'in an entry under "windows"': ['days', 'timeZone'],
};

/** What other tools call a key. */
const SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  mode: ['dryRun', 'dry-run', 'enabled', 'enforce'],
  policies: ['rules'],
  then: ['do', 'actions', 'steps'],
  when: ['if', 'conditions'],
  labels: ['selector', 'labelSelector', 'matchLabels'],
  exceptNamespaces: ['excludeNamespaces', 'ignoreNamespaces'],
  causes: ['reason', 'reasons'],
  restarts: ['maxRestarts', 'threshold'],
  for: ['after', 'duration', 'timeout'],
  attempts: ['retries', 'maxAttempts'],
  from: ['start'],
  to: ['end', 'until'],
  timeZone: ['tz'],
};

export const keyAdvice: KeyAdvice = (key, known) => {
  const synonym = known.find((name) => SYNONYMS[name]?.includes(key));
  if (synonym !== undefined) return `did you mean "${synonym}"?`;
  if (key === 'description') return 'write it as a # comment';
  if (key === 'apiVersion') return `a policy file is not a Kubernetes object, and holds only ${listed(known, 'and')}`;
  // `names` beside `name` may be either mistake, and the nearer fix is the spelling.
  if (known.includes(key.replace(/s$/, ''))) return undefined;
  const home = Object.keys(HOMES).find((place) => HOMES[place]?.includes(key));
  return home === undefined ? undefined : `it belongs ${home}`;
};
