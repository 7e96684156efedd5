import type { Cause, Diagnosis, EvidenceLine, Symptom } from '../../shared/model/diagnosis.ts';
import type { KubeObject } from '../../shared/model/kubernetes/meta.ts';
import { iso } from '../../shared/model/time.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import type { Named } from './top-owners.ts';

/** One entry of `-o json`. Fields may be added; none is removed or changes its meaning. */
export interface Finding {
  readonly namespace: string;
  readonly kind: string;
  readonly name: string;
  readonly workload: string;
  readonly container: string | null;
  readonly symptom: Symptom;
  readonly cause: Cause;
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

/** Undefined unless one of the diagnoses counts as stuck. */
export function findingOf(
  kind: string,
  object: KubeObject,
  top: Named,
  diagnoses: readonly Diagnosis[],
): Finding | undefined {
  const stuck = diagnoses.filter((diagnosis) => diagnosis.stuck);
  const main = stuck.find(({ cause, symptom }) => symptom !== 'crash-loop' || !KNOCK_ON.includes(cause)) ?? stuck[0];
  if (!main) return undefined;
  const { symptom, cause, summary, advice, command, newPodHelps, restarts, evidence } = main;
  return {
    namespace: safeName(object.metadata.namespace),
    kind,
    name: safeName(object.metadata.name),
    workload: safeName(`${top.kind}/${top.name}`),
    container: containerOf(main),
    symptom,
    cause,
    summary,
    advice,
    command,
    newPodHelps,
    since: iso(main.since),
    restarts,
    exitCode: main.exitCode ?? null,
    evidence,
    others: stuck
      .filter((other) => other !== main)
      .map((other) => ({ container: containerOf(other), cause: other.cause, summary: other.summary })),
  };
}
