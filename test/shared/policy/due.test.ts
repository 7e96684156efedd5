import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../../shared/model/time.ts';
import { dueness } from '../../../shared/policy/due.ts';
import { readOverrides } from '../../../shared/policy/overrides.ts';
import { onePolicy } from '../../support/policies.ts';

const crash = { symptom: 'crash-loop', container: 'app', since: 0, restarts: 5, exitCode: 1, waiting: false } as const;
const pull = { symptom: 'image-pull', container: 'app', since: 0, restarts: 0, waiting: false } as const;

describe('dueness', () => {
  it.each([
    ['5 restarts by default', {}, crash, {}, 0, true],
    ['not 4, however long', {}, { ...crash, restarts: 4 }, {}, 99 * MINUTE, false],
    ['5m by default for the rest', {}, pull, {}, 5 * MINUTE, true],
    ['not a moment sooner', {}, pull, {}, 5 * MINUTE - 1, false],
    ['"for" alone needs no restarts', { for: '1m' }, { ...crash, restarts: 1 }, {}, MINUTE, true],
    ['both: restarts are not enough', { restarts: 2, for: '1m' }, crash, {}, 0, false],
    ['both: time is not enough', { restarts: 6, for: '1m' }, crash, {}, MINUTE, false],
    ['both', { restarts: 5, for: '1m' }, crash, {}, MINUTE, true],
    ['an annotation shortens the wait', { for: '1h' }, pull, { for: 20 * SECOND }, 20 * SECOND, true],
    [
      'old restarts are no loop',
      { restarts: 5 },
      { ...crash, symptom: 'not-starting', waiting: true },
      {},
      MINUTE,
      false,
    ],
    ['an annotation raises the count', { restarts: 2 }, crash, { restarts: 6 }, 0, false],
    ['an annotation leaves the other threshold', { restarts: 6 }, crash, { for: 0 }, MINUTE, false],
    ['a count does not hold up what never restarts', { for: '1m' }, pull, { restarts: 9 }, MINUTE, true],
    ['the named container', { containers: 'a*' }, crash, {}, 0, true],
    ['another container', { containers: 'proxy' }, crash, {}, 0, false],
    ['no container', { containers: '*' }, { ...pull, container: null }, {}, 9 * MINUTE, false],
    ['an excepted container', { exceptContainers: 'app' }, crash, {}, 0, false],
    ['no container to except', { exceptContainers: 'app' }, { ...pull, container: null }, {}, 9 * MINUTE, true],
    ['the named exit code', { exitCodes: [0, 1] }, crash, {}, 0, true],
    ['exit code 0', { exitCodes: 0 }, { ...crash, exitCode: 0 }, {}, 0, true],
    ['another exit code', { exitCodes: 137 }, crash, {}, 0, false],
    ['no exit code', { exitCodes: 0 }, pull, {}, 9 * MINUTE, false],
  ])('%s', (_, when, trouble, overrides, now, due) => {
    expect(dueness(onePolicy({ when }), trouble, overrides, now).due).toBe(due);
  });

  it('gives a time to wake only where time alone will do', () => {
    const policy = onePolicy({ when: { restarts: 5, for: '1m' } });
    expect(dueness(policy, { ...crash, restarts: 3 }, {}, 0)).toEqual({
      due: false,
      reason: '3 of 5 restarts',
      atRestarts: 5,
    });
    expect(dueness(policy, { ...crash, since: 7 }, { for: 2 * MINUTE }, 9)).toEqual({
      due: false,
      reason: 'not yet in trouble for 2m (set by podmedic/for)',
      at: 2 * MINUTE + 7,
    });
  });
});

describe('annotations', () => {
  const read = (...annotations: Record<string, string>[]) =>
    readOverrides(
      ['Pod', 'Deployment', 'Namespace'].map((kind, index) => ({
        kind,
        metadata: { name: 'x', namespace: '', uid: '', annotations: annotations[index] },
      })),
    );

  it('are absent by default, and leave other annotations alone', () => {
    expect(
      read({ 'podmedic/evidence': 'a', 'podmedic/notify': 'b', 'podmedic/changed': 'c', 'a.io/ignore': 'true' }),
    ).toEqual({});
  });

  it('opt out wherever they stand, even below a "false"', () => {
    expect(read({ 'podmedic/ignore': 'false' }, {}, { 'podmedic/ignore': 'True' })).toEqual({
      ignoredBy: 'Namespace/x',
    });
  });

  it('are laid at the Deployment that copied them to its ReplicaSet, unless only the copy is left', () => {
    const annotated = (kind: string, annotations = {}) => ({
      kind,
      metadata: { name: 'x', namespace: '', uid: '', annotations },
    });
    const ignore = { 'podmedic/ignore': 'true' };
    const copy = annotated('ReplicaSet', ignore);
    expect(readOverrides([copy, annotated('Deployment', ignore)]).ignoredBy).toBe('Deployment/x');
    expect(readOverrides([copy, annotated('Deployment')]).ignoredBy).toBe('ReplicaSet/x');
  });

  it('take each threshold from the nearest object that has it', () => {
    expect(
      read({ 'podmedic/restarts': '0' }, { 'podmedic/restarts': '7', 'podmedic/for': '20s' }, { 'podmedic/for': '1h' }),
    ).toEqual({ restarts: 0, for: 20 * SECOND });
  });

  it.each([
    [{ 'podmedic/for': '20' }, 'podmedic/for on Pod/x is "20", which has no unit'],
    [{ 'podmedic/for': '' }, 'podmedic/for on Pod/x is "", which is not a duration'],
    [{ 'podmedic/ignore': 'ture' }, 'podmedic/ignore on Pod/x is "ture", which is neither true nor false'],
    [{ 'podmedic/ignored': 'true' }, 'there is no such annotation; write podmedic/ignore'],
    [{ 'podmedic.io/ignore': 'true' }, 'there is no such annotation; write podmedic/ignore'],
    [{ 'podmedic/restarts': '-1' }, 'podmedic/restarts on Pod/x is "-1", which is not a count'],
  ])('report %j', (annotations, expected) => {
    expect(read(annotations)).toEqual({ invalid: expect.stringContaining(expected) });
  });

  it('do not fall back from an invalid value to a farther one', () => {
    expect(read({ 'podmedic/restarts': 'many' }, { 'podmedic/restarts': '1' }).restarts).toBeUndefined();
  });

  it('quote an invalid value harmlessly', () => {
    expect(read({ 'podmedic/for': `\x1b[2J\u202e${'x'.repeat(9999)}` }).invalid).toMatch(/^\P{C}{1,300}$/u);
  });
});
