// The one way from an object of any watched kind to its diagnoses.
import type { Diagnosis, Observation, Relatives, Trouble } from '../model/diagnosis.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { ClusterReader } from '../model/ports/cluster.ts';
import { diagnoseController } from './diagnose-controller.ts';
import { diagnoseJob, diagnoseJobSuspicion, suspicionsAmong } from './diagnose-job.ts';
import { diagnosePod, diagnoseSuspicion } from './diagnose.ts';
import { type Inquiry, observeController, observeJob, observePod } from './observe.ts';
import type { Sensitivity } from './sensitivity.ts';
import { traitsOf } from './watched-kinds.ts';

export function suspicionsOf(
  object: KubeObject,
  relatives: Relatives,
  now: number,
  sensitivity: Sensitivity,
): Trouble[] {
  const traits = traitsOf(object);
  if (traits?.examinedAs === 'job') return suspicionsAmong(object, relatives, now, sensitivity);
  return traits?.suspicions(object, now, sensitivity) ?? [];
}

export function observe(reader: ClusterReader, object: KubeObject, inquiry: Inquiry): Promise<Observation> {
  switch (traitsOf(object)?.examinedAs) {
    case 'pod':
      return observePod(reader, object, inquiry.now, inquiry.suspicions);
    case 'job':
      return observeJob(reader, object, inquiry);
    default:
      return observeController(reader, object, inquiry);
  }
}

export function diagnoseTroubles(observation: Observation, now: number): Diagnosis[] {
  if ('pod' in observation) return diagnosePod(observation, now);
  return 'job' in observation ? [diagnoseJob(observation, now)].filter((found) => found !== undefined) : [];
}

export function diagnoseSuspicions(observation: Observation, suspicions: readonly Trouble[], now: number): Diagnosis[] {
  const diagnose = (suspicion: Trouble): Diagnosis | undefined => {
    if ('pod' in observation) return diagnoseSuspicion(observation, suspicion, now);
    if ('job' in observation) return diagnoseJobSuspicion(observation, suspicion, now);
    return diagnoseController(observation, suspicion, now);
  };
  const found = suspicions.flatMap((suspicion) => diagnose(suspicion) ?? []);
  // A rollout that is refused its pods is late for that reason.
  return found.some(({ symptom }) => symptom === 'no-pods') ? found.slice(0, 1) : found;
}
