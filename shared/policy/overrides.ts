import { distance } from 'fastest-levenshtein';
import { ANNOTATIONS } from '../model/annotations.ts';
import { durationProblem, parseDuration } from '../model/duration.ts';
import { quoted, visible } from '../model/input/wording.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';

export interface Overrides {
  /** `Kind/name` of the object that opts out. */
  readonly ignoredBy?: string;
  readonly restarts?: number;
  readonly for?: number;
  /** What is wrong with an annotation, and the fix. It holds the action. */
  readonly invalid?: string;
}

const OPTS_OUT = /^\s*(true|yes|on|1)\s*$/i;
const STAYS_IN = /^\s*(false|no|off|0)\s*$/i;

const nameOf = ({ kind = 'Object', metadata }: KubeObject): string => `${kind}/${metadata.name}`;

const complaint = (object: KubeObject, key: string, problem: string): string =>
  visible(`${key} on ${nameOf(object)} is ${quoted(object.metadata.annotations?.[key])}, ${problem}`);

/** Whoever wrote `podmedic/ignored` or `podmedic/ignore: "ture"` believes that their workload is safe. */
function failedOptOuts(object: KubeObject): string[] {
  return Object.entries(object.metadata.annotations ?? {}).flatMap(([key, value]) => {
    if (key === ANNOTATIONS.ignore) {
      const valid = OPTS_OUT.test(value) || STAYS_IN.test(value);
      return valid ? [] : [complaint(object, key, 'which is neither true nor false; write "true" to opt out')];
    }
    const bare = key.toLowerCase().replace(/^podmedic\.[a-z]+\//, 'podmedic/');
    const meant = [ANNOTATIONS.ignore, ANNOTATIONS.restarts].find((known) => distance(bare, known) <= 2);
    return meant && meant !== key ? [complaint(object, key, `but there is no such annotation; write ${meant}`)] : [];
  });
}

const parseCount = (text: string): number | undefined => (/^\s*\d{1,9}\s*$/.test(text) ? Number(text) : undefined);

/** A Deployment copies its annotations to its ReplicaSet. Messages must name the object that a person edits. */
function withoutCopies(object: KubeObject, owner: KubeObject | undefined): KubeObject {
  if (object.kind !== 'ReplicaSet' || owner?.kind !== 'Deployment') return object;
  const own = Object.entries(object.metadata.annotations ?? {}).filter(
    ([key, value]) => owner.metadata.annotations?.[key] !== value,
  );
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(own) } };
}

/** `chain` comes nearest first: the pod, its owners, its namespace. */
export function readOverrides(chain: readonly KubeObject[]): Overrides {
  const objects = chain.map((object, index) => withoutCopies(object, chain[index + 1]));
  const problems = objects.flatMap(failedOptOuts);

  const nearestValue = (
    key: string,
    parse: typeof parseCount,
    problem: (text: string) => string,
  ): number | undefined => {
    for (const object of objects) {
      const text = object.metadata.annotations?.[key];
      if (text === undefined) continue;
      const value = parse(text);
      if (value === undefined) problems.push(complaint(object, key, problem(text)));
      return value;
    }
    return undefined;
  };

  const ignoring = objects.find(({ metadata }) => OPTS_OUT.test(metadata.annotations?.[ANNOTATIONS.ignore] ?? ''));
  const restarts = nearestValue(ANNOTATIONS.restarts, parseCount, () => 'which is not a count; write one such as "5"');
  const duration = nearestValue(ANNOTATIONS.for, parseDuration, durationProblem);
  return {
    ...(ignoring && { ignoredBy: nameOf(ignoring) }),
    ...(restarts !== undefined && { restarts }),
    ...(duration !== undefined && { for: duration }),
    ...(problems.length > 0 && { invalid: problems.slice(0, 3).join('. ') }),
  };
}
