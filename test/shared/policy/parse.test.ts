import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../../shared/model/time.ts';
import { BUILT_IN_POLICIES_YAML } from '../../../shared/policy/built-in.ts';
import { policyWarnings } from '../../../shared/policy/lint.ts';
import { parsePolicies } from '../../../shared/policy/parse.ts';
import { onePolicy, policySet, problemsOf } from '../../support/policies.ts';

const parse = (text: string) => parsePolicies(text, 'p.yaml');

/** A file whose one policy has `line` as its line 4. */
const withLine = (line: string) =>
  `version: 1\npolicies:\n  - name: a\n    ${line}\n${line.startsWith('then:') ? '' : '    then: {action: notify}\n'}`;

describe('a valid file', () => {
  it('gets its defaults', () => {
    expect(parse(withLine('then: {action: delete-pod}'))).toEqual({
      mode: 'dry-run',
      limits: { settle: MINUTE, cooldown: 2 * MINUTE, actionsPerHour: 60, stormThreshold: 25 },
      policies: [
        {
          name: 'a',
          match: {},
          when: {},
          then: [
            {
              action: 'delete-pod',
              attempts: 1,
              force: false,
              canary: true,
              allow: [],
              finalizers: [],
              fixes: [],
              maxNodes: 1,
              lasts: 7_200_000,
            },
          ],
          limits: { settle: MINUTE, cooldown: 2 * MINUTE },
          windows: [],
          groupBy: [],
          notify: [],
          logs: 'notices',
          remind: DAY,
        },
      ],
    });
  });

  it("lets a policy inherit the file's waits, but not its budget", () => {
    const set = policySet([{ limits: { cooldown: '5s' } }, { limits: { actionsPerHour: 2 } }], {
      limits: { settle: '3s', cooldown: '0s', actionsPerHour: 9 },
    });
    expect(set.policies.map(({ limits }) => limits)).toEqual([
      { settle: 3 * SECOND, cooldown: 5 * SECOND },
      { settle: 3 * SECOND, cooldown: 0, actionsPerHour: 2 },
    ]);
  });

  it('may have single values for lists, and quoted numbers and flags', () => {
    const loose = `{"version": "1", "policies": {"name": "a", "groupBy": "run", "notify": "team",
      "match": {"namespaces": 2024, "kinds": "Job", "labels": {"v": 1.10, "on": true}},
      "when": {"symptom": "crash-loop", "exitCodes": "137", "restarts": "5", "for": "1h30m"},
      "then": {"action": "delete-pod", "force": "yes", "canary": False, "attempts": "2", "allow": "bare-pod"}}}`;
    expect(parse(loose).policies).toMatchObject([
      {
        groupBy: ['run'],
        notify: ['team'],
        match: { namespaces: ['2024'], kinds: ['Job'], labels: { v: ['1.10'], on: ['true'] } },
        when: { symptom: ['crash-loop'], exitCodes: [137], restarts: 5, for: 90 * MINUTE },
        then: [{ force: true, canary: false, attempts: 2, allow: ['bare-pod'] }],
      },
    ]);
  });

  it('turns "unlimited" and "never" into Infinity', () => {
    expect(onePolicy({ remind: 'never', then: { action: 'evict-pod', attempts: 'unlimited' } })).toMatchObject({
      remind: Infinity,
      then: [{ attempts: Infinity }],
    });
  });

  it.each(['Rollout', 'MLDeployment', 'RayJob', 'SparkApplication', 'CloneSet', 'job', '*Job'])(
    'may name the kind %s',
    (kind) => {
      expect(onePolicy({ match: { kinds: kind } }).match.kinds).toEqual([kind]);
    },
  );
});

describe('a mistake gets line, field, value and fix', () => {
  it.each([
    ['when: {restrats: 5}', 'when.restrats (set to 5) is an unknown key; did you mean "restarts"?'],
    ['when: {symptoms: failed}', 'when.symptoms (set to "failed") is an unknown key; did you mean "symptom"?'],
    ['when: {restarts:5}', 'when.restarts:5 (set to empty) is an unknown key; put a space after the ":"'],
    ['restarts: 5', `restarts (set to 5) is an unknown key; it belongs under a policy's "when"`],
    [
      'limits: {stormThreshold: 5}',
      'limits.stormThreshold (set to 5) is an unknown key; it belongs under the top-level',
    ],
    ['match: {selector: a}', 'match.selector (set to "a") is an unknown key; did you mean "labels"?'],
    ['mode: enforced', 'mode is "enforced"; did you mean "enforce"?'],
    ['when: {for: 5}', 'when.for is 5, which has no unit and so is ambiguous; write "5s" for seconds or "5m"'],
    ['when: {restarts: five}', 'when.restarts is "five"; write a whole number'],
    ['when: {restarts: 2.5}', 'when.restarts is 2.5; write a whole number'],
    ['when: {restarts: -1}', 'when.restarts is -1; write a whole number'],
    ['when: {restarts: ""}', 'when.restarts is ""; write a whole number'],
    ['when: {exitCodes: [1, 300]}', 'when.exitCodes[1] is 300; write a whole number from 0 to 255'],
    ['when: {causes: image-notfound}', 'when.causes is "image-notfound"; did you mean "image-not-found"?'],
    ['when: {causes: [crash-loop]}', 'when.causes[0] is "crash-loop", which is a "symptom"'],
    [
      'when: {symptom: CrashLoopBackOff}',
      `when.symptom is "CrashLoopBackOff", which is Kubernetes' word for it; write symptom: crash-loop`,
    ],
    ['match: {kinds: [jobs]}', 'match.kinds[0] is "jobs"; did you mean "Job"?'],
    ['match: {kinds: Deploymnet}', 'match.kinds is "Deploymnet"; did you mean "Deployment"?'],
    ['match: {exceptNamespaces: "prod-.*"}', 'match.exceptNamespaces is "prod-.*", but "*" is the only wildcard'],
    ['match: {exceptNamespaces: "a, b"}', 'match.exceptNamespaces is "a, b", which is not one namespace'],
    ['match: {exceptNamespaces: Prod}', 'match.exceptNamespaces is "Prod", which no namespace can be; use lower case'],
    ['match: {names: deploy/web}', 'match.names is "deploy/web", which is not a workload name; write only the part'],
    ['match: {labels: tier=web}', 'match.labels is "tier=web"; write labels and values, as in {tier: web}'],
    ['match: {labels: {"app*": a}}', 'match.labels.app* (set to "a") is not a valid key; write the name of one label'],
    ['then: delete-pod', 'then is "delete-pod"; write a step, as in {action: delete-pod}'],
    ['then: {action: delete}', 'then.action is "delete"; did you mean "delete-pod"?'],
    ['then: {action: delete-pod, force: maybe}', 'then.force is "maybe"; write true or false'],
    ['then: {action: delete-pod, attempts: 0}', 'then.attempts is 0; write a whole number from 1 to 1000'],
    [
      'then: {action: delete-pod, attempts: all}',
      'then.attempts is "all"; write a whole number from 1 to 1000, or "unlimited"',
    ],
    ['then: {action: delete-pod, allow: barepod}', 'then.allow is "barepod"; did you mean "bare-pod"?'],
    [
      'notify: https://example.com/hook',
      'notify is "https://…"; write the lower-case name of a configured destination',
    ],
    ['remind: 0s', 'remind is "0s"; write a longer time, or "never"'],
    ['windows: {days: mon}', 'windows.timeZone is missing; write an IANA time zone'],
    ['windows: {timeZone: Berlin}', 'windows.timeZone is "Berlin"; did you mean "Europe/Berlin"?'],
    ['windows: {timeZone: BST}', 'windows.timeZone is "BST"; write an IANA time zone'],
    ['windows: {from: 9am, timeZone: UTC}', 'windows.from is "9am"; write a time on the 24-hour clock'],
    ['windows: {days: mon-, timeZone: UTC}', 'windows.days is "mon-"; write a day such as sat'],
  ])('%s', (line, expected) => {
    expect(problemsOf(() => parse(withLine(line)))).toEqual([
      expect.stringContaining(`p.yaml:4: policies[0].${expected}`),
    ]);
  });

  it.each([
    ['policies: []', 'p.yaml:1: version is missing; write "version: 1"'],
    ['version: 2\npolicies: []', 'p.yaml:1: version is 2, but this podmedic reads only version 1'],
    ['version: 1', 'p.yaml:1: policies is missing; write a list'],
    ['version: 1\npolices: []', 'p.yaml:2: polices (set to []) is an unknown key; did you mean "policies"?'],
    ['version: 1\npolicies:\n  - name: a', 'p.yaml:3: policies[0].then is missing; write a step'],
    ['- name: a', 'p.yaml:1: the file is [{"name":"a"}]; write a mapping with keys among version, mode, limits and'],
  ])('%j', (text, expected) => {
    expect(problemsOf(() => parse(text))).toEqual([expect.stringContaining(expected)]);
  });
});

describe('what would be dangerous, or could never fire, is refused', () => {
  it.each([
    ['match:', 'match is empty'],
    ['when:', 'when is empty'],
    ['match: {namespaces: []}', 'match.namespaces is [], which leaves nothing to choose by'],
    ['match: {namespaces: }', 'match.namespaces is empty, which leaves nothing to choose by'],
    ['match: {namespaces: ""}', 'match.namespaces is "", which no namespace can be'],
    ['match: {labels: {}}', 'match.labels is {}, which leaves nothing to choose by'],
    ['match: {labels: {tier: }}', 'match.labels.tier is empty; give a value, or "*"'],
    ['match: {namespaces: a-1, exceptNamespaces: "a-*"}', 'match.exceptNamespaces is "a-*", which leaves no namespace'],
    ['when: {causes: []}', 'when.causes is [], which leaves nothing to choose by'],
    ['when: {causes: evicted, exceptCauses: evicted}', 'when.exceptCauses is "evicted", which leaves no cause'],
    ['when: {exceptContainers: "*"}', 'when.exceptContainers is "*", which leaves no container'],
    ['then: []', 'then is []; write a step'],
    ['then: {action: evict-pod, force: true}', 'then.force is true, but only delete-pod can force'],
    ['then: {action: fail-job, canary: true}', 'then.canary is true, but fail-job acts once on each target'],
    ['then: {action: remove-finalizers}', 'then.finalizers is missing; name the ones'],
    ['then: {action: remove-finalizers, finalizers: []}', 'then.finalizers is []; name the ones'],
    ['then: {action: remove-finalizers, finalizers: "*"}', `then.finalizers is "*"; write one finalizer's full name`],
    ['then: {action: delete-pod, finalizers: a.io/b}', 'then.finalizers is "a.io/b", but only remove-finalizers'],
    [
      'then: [{action: delete-pod, attempts: unlimited}, {action: rollback}]',
      'then[0].attempts is "unlimited", but then the next step could never follow',
    ],
    ...['paused', 'opted-out', 'no-healthy-revision', 'cooldown', 'budget'].map((guard) => [
      `then: {action: rollback, allow: [gitops, ${guard}]}`,
      `then.allow[1] is "${guard}", which cannot be lifted`,
    ]),
    ['then: {action: scale-to-zero}\n    groupBy: run', 'groupBy is "run", but a group may span owners'],
    ['windows: []', 'windows is []; list at least one window'],
    ['windows: {from: "9:00", to: "09:00", timeZone: UTC}', 'windows.to is "09:00", which is also when it starts'],
  ])('%s', (line, expected) => {
    expect(problemsOf(() => parse(withLine(line)))).toEqual([expect.stringContaining(`policies[0].${expected}`)]);
  });
});

it('survives as many mistakes as a file can hold', () => {
  const lines = problemsOf(() => parse(withLine(`when: {exitCodes: [${'-1,'.repeat(49_000)}]}`)));
  expect(lines.at(-1)).toBe('and 48900 more problems');
});

it('reports mistakes across fields together with those in single fields', () => {
  const text = `version: 1
policies:
  - name: a
    when: {for: 5}
    then:
      - {action: evict-pod, force: true, attempts: unlimited, alow: storm}
      - {action: remove-finalizers, attempts: none}
  - name: a
    then: {action: notify}
    then: {action: notify}
`;
  expect(problemsOf(() => parse(text)).map((line) => line.split(' ', 2).join(' '))).toEqual([
    'p.yaml:4: policies[0].when.for',
    'p.yaml:6: policies[0].then[0].alow',
    'p.yaml:6: policies[0].then[0].force',
    'p.yaml:6: policies[0].then[0].attempts',
    'p.yaml:7: policies[0].then[1].attempts',
    'p.yaml:7: policies[0].then[1].finalizers',
    'p.yaml:8: policies[1].name',
    'p.yaml:10: policies[1].then',
  ]);
});

describe('any input gives policies or a list of problems, and never another error', () => {
  const survives = (read: () => ReturnType<typeof parse>) => {
    try {
      policyWarnings(read());
    } catch (error) {
      expect((error as Error).message).toMatch(/^(p|policies)\.yaml:\d+: .*; /);
    }
  };

  it('for damaged text', () => {
    const junk = fc.string({
      unit: fc.constantFrom(...'[]{}:,-?*&!|>#"\'%@ \t\n5a'.split(''), '<<: ', '---\n'),
      maxLength: 4,
    });
    fc.assert(
      fc.property(fc.nat(BUILT_IN_POLICIES_YAML.length), fc.nat(30), junk, (at, cut, added) => {
        survives(() => parse(BUILT_IN_POLICIES_YAML.slice(0, at) + added + BUILT_IN_POLICIES_YAML.slice(at + cut)));
      }),
      { seed: 3, numRuns: 300 },
    );
  });

  it('for values of any type under any key', () => {
    const keys =
      'name match when then limits windows groupBy notify remind namespaces exceptNamespaces kinds labels causes exceptCauses containers for action attempts allow finalizers days from to timeZone constructor';
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, true, 0, -1, 1e30, '', '*', 'delete-pod', 'unlimited', 'UTC', '5m', 'constructor'),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom(...keys.split(' ')), tie('value'), { maxKeys: 4 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...keys.split(' ').slice(0, 9)), value), (policy) => {
        survives(() =>
          parse(JSON.stringify({ version: 1, policies: [{ name: 'a', then: { action: 'notify' }, ...policy }] })),
        );
      }),
      { seed: 4, numRuns: 600 },
    );
  });
});
