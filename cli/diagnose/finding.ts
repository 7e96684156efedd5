import { type Culprit, culpritOf } from '../../shared/model/culprit.ts';
import { type Cause, type Diagnosis, type EvidenceLine, isOptIn, type Symptom } from '../../shared/model/diagnosis.ts';
import type { Health } from '../../shared/model/impact.ts';
import type { Fix, Remedy } from '../../shared/model/remedy.ts';
import { iso } from '../../shared/model/time.ts';
import type { Trigger } from '../../shared/model/trigger.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import type { Named } from './inventory.ts';

/** One entry of `-o json`. Fields may be added; none is removed or changes its meaning. */
export interface Finding extends Readonly<Health> {
  readonly namespace: string;
  readonly kind: string;
  readonly name: string;
  readonly workload: string;
  readonly container: string | null;
  readonly symptom: Symptom;
  readonly cause: Cause;
  readonly subcause: string | null;
  readonly culprit: Culprit | null;
  readonly change: Trigger | null;
  readonly remedy: Remedy;
  readonly fix: Fix | null;
  /** False for one that only `--eager` reports. */
  readonly stuck: boolean;
  readonly summary: string;
  readonly advice: string;
  readonly command: string;
  readonly newPodHelps: Diagnosis['newPodHelps'];
  readonly since: string;
  readonly restarts: number;
  readonly exitCode: number | null;
  readonly evidence: readonly EvidenceLine[];
  /** The pod's other stuck containers. */
  readonly others: readonly { container: string | null; cause: Cause; summary: string }[];
}

/** What one container's failure does to its neighbours. The container with another cause is the one to look at. */
const KNOCK_ON: readonly Cause[] = ['dependency-unreachable', 'probe-failed', 'unknown'];

const safeName = (name: string): string => oneLine(name, 320);
const containerOf = ({ container }: Diagnosis): string | null => container && safeName(container);

/** The stuck diagnoses of one object, with the one to look at first. Undefined if there is none. */
export function stuckAmong(diagnoses: readonly Diagnosis[], isEager = false): [Diagnosis, ...Diagnosis[]] | undefined {
  const stuck = diagnoses.filter((diagnosis) => diagnosis.stuck || isEager);
  const isKnockOn = ({ cause, symptom }: Diagnosis): boolean => symptom === 'crash-loop' && KNOCK_ON.includes(cause);
  const main = stuck.find((diagnosis) => !isKnockOn(diagnosis) && !isOptIn(diagnosis)) ?? stuck[0];
  return main && [main, ...stuck.filter((other) => other !== main)];
}

export interface Placed {
  readonly namespace: string;
  /** The pod, Job or workload that the finding is about. */
  readonly about: Named;
  readonly top: Named;
  readonly health: Health;
  readonly change: Trigger | undefined;
}

export function findingOf(
  [main, ...others]: readonly [Diagnosis, ...Diagnosis[]],
  { about, top, health, change, ...place }: Placed,
): Finding {
  const { symptom, cause, summary, advice, command, newPodHelps, restarts, evidence } = main;
  const namespace = safeName(place.namespace);
  return {
    namespace,
    kind: safeName(about.kind),
    name: safeName(about.name),
    workload: safeName(`${top.kind}/${top.name}`),
    container: containerOf(main),
    symptom,
    cause,
    subcause: main.subcause ?? null,
    culprit: culpritOf(main.blame, { namespace, kind: safeName(top.kind), name: safeName(top.name) }),
    change: change ?? null,
    ...health,
    remedy: main.remedy,
    fix: main.fix ?? null,
    stuck: main.stuck,
    summary,
    advice,
    command,
    newPodHelps,
    since: iso(main.since),
    restarts,
    exitCode: main.exitCode ?? null,
    evidence,
    others: others.map((other) => ({ container: containerOf(other), cause: other.cause, summary: other.summary })),
  };
}
