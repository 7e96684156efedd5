import * as z from 'zod';
import { count, flag, listOf, maybe, text, textMap } from './lenient.ts';
import { conditionOf, conditionSchema, objectSchema } from './meta.ts';

const templateSchema = z.looseObject({
  metadata: maybe(z.looseObject({ labels: textMap, annotations: textMap })),
  spec: maybe(z.looseObject({})),
});

/** Whatever owns pods, built in or custom. The kinds share most field names, so one schema reads them all. */
export const controllerSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      replicas: count,
      paused: flag,
      suspend: flag,
      parallelism: count,
      completions: count,
      activeDeadlineSeconds: count,
      managedBy: text,
      backoffLimit: count,
      schedule: text,
      timeZone: text,
      concurrencyPolicy: text,
      progressDeadlineSeconds: count,
      revisionHistoryLimit: count,
      podManagementPolicy: text,
      ordinals: maybe(z.looseObject({ start: count })),
      persistentVolumeClaimRetentionPolicy: maybe(z.looseObject({ whenScaled: text })),
      strategy: maybe(z.looseObject({ type: text })),
      updateStrategy: maybe(z.looseObject({ type: text, rollingUpdate: maybe(z.looseObject({ partition: count })) })),
      selector: maybe(z.record(z.string(), z.unknown())),
      template: maybe(templateSchema),
      jobTemplate: maybe(z.looseObject({ spec: maybe(z.looseObject({ template: maybe(templateSchema) })) })),
    }),
  ),
  status: maybe(
    z.looseObject({
      observedGeneration: count,
      replicas: count,
      readyReplicas: count,
      availableReplicas: count,
      updatedReplicas: count,
      currentRevision: text,
      updateRevision: text,
      desiredNumberScheduled: count,
      currentNumberScheduled: count,
      updatedNumberScheduled: count,
      numberReady: count,
      numberUnavailable: count,
      lastScheduleTime: text,
      completionTime: text,
      lastSuccessfulTime: text,
      startTime: text,
      /** A Job counts its pods, and a CronJob lists its Jobs. */
      active: maybe(z.union([z.number(), z.array(z.looseObject({ uid: text, name: text }))])),
      ready: count,
      terminating: count,
      succeeded: count,
      failed: count,
      conditions: listOf(conditionSchema),
    }),
  ),
});
export type Controller = z.infer<typeof controllerSchema>;
export type Job = Controller;

export const controllerRevisionSchema = objectSchema.extend({ revision: count, data: maybe(z.looseObject({})) });
export type ControllerRevision = z.infer<typeof controllerRevisionSchema>;

/** How a Job ended. The interim conditions count: once one is set, the result cannot change. */
export function jobResult(job: Job): 'failed' | 'succeeded' | undefined {
  const has = (type: string): boolean => conditionOf(job, type)?.status === 'True';
  if (has('Failed') || has('FailureTarget')) return 'failed';
  return has('Complete') || has('SuccessCriteriaMet') ? 'succeeded' : undefined;
}

export const templateOf = ({ spec }: Controller): z.infer<typeof templateSchema> | undefined =>
  spec?.template ?? spec?.jobTemplate?.spec?.template;

/** The controller that runs the Job, where that is not Kubernetes' own. */
export const otherManagerOf = ({ spec }: Job): string | undefined =>
  spec?.managedBy === 'kubernetes.io/job-controller' ? undefined : spec?.managedBy;

/** The UIDs of the Jobs that a CronJob counts as running. Pasted text gives only their number. */
export function activeRunsOf({ status }: Controller): (string | undefined)[] {
  const { active = 0 } = status ?? {};
  return Array.isArray(active) ? active.map(({ uid }) => uid) : active > 0 ? [undefined] : [];
}

export const runsOneAtATime = ({ spec }: Controller): boolean => (spec?.concurrencyPolicy ?? 'Allow') !== 'Allow';
