import * as z from 'zod';
import { SECOND } from '../time.ts';
import { count, flag, listOf, maybe, text, textMap, texts } from './lenient.ts';
import { conditionOf, conditionSchema, objectSchema } from './meta.ts';

const anyObject = maybe(z.looseObject({}));

const probeSchema = maybe(
  z.looseObject({ initialDelaySeconds: count, periodSeconds: count, timeoutSeconds: count, failureThreshold: count }),
);

const containerSchema = z.looseObject({
  name: z.string(),
  image: text,
  command: texts,
  args: texts,
  stdin: flag,
  tty: flag,
  restartPolicy: text,
  resources: maybe(z.looseObject({ requests: textMap, limits: textMap })),
  ports: listOf(z.looseObject({ containerPort: count })),
  volumeMounts: listOf(z.looseObject({ name: text, mountPath: text, subPath: text })),
  livenessProbe: probeSchema,
  readinessProbe: probeSchema,
  startupProbe: probeSchema,
});
export type Container = z.infer<typeof containerSchema>;

const stateSchema = z.looseObject({
  waiting: maybe(z.looseObject({ reason: text, message: text })),
  running: maybe(z.looseObject({ startedAt: text })),
  terminated: maybe(
    z.looseObject({ exitCode: count, signal: count, reason: text, message: text, startedAt: text, finishedAt: text }),
  ),
});

const containerStatusSchema = z.looseObject({
  name: z.string(),
  image: text,
  containerID: text,
  ready: flag,
  started: flag,
  restartCount: count,
  state: maybe(stateSchema),
  lastState: maybe(stateSchema),
});
export type ContainerStatus = z.infer<typeof containerStatusSchema>;
export type Termination = NonNullable<z.infer<typeof stateSchema>['terminated']>;

export const podSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      nodeName: text,
      schedulerName: text,
      restartPolicy: text,
      priorityClassName: text,
      activeDeadlineSeconds: count,
      terminationGracePeriodSeconds: count,
      containers: listOf(containerSchema),
      initContainers: listOf(containerSchema),
      ephemeralContainers: listOf(containerSchema),
      volumes: listOf(
        z.looseObject({ name: text, persistentVolumeClaim: anyObject, ephemeral: anyObject, emptyDir: anyObject }),
      ),
      schedulingGates: listOf(z.looseObject({ name: text })),
      readinessGates: listOf(z.looseObject({ conditionType: text })),
    }),
  ),
  status: maybe(
    z.looseObject({
      phase: text,
      reason: text,
      message: text,
      startTime: text,
      conditions: listOf(conditionSchema),
      containerStatuses: listOf(containerStatusSchema),
      initContainerStatuses: listOf(containerStatusSchema),
      ephemeralContainerStatuses: listOf(containerStatusSchema),
    }),
  ),
});
export type Pod = z.infer<typeof podSchema>;

export const isReady = (pod: Pod): boolean => conditionOf(pod, 'Ready')?.status === 'True';

export const isFinished = (pod: Pod): boolean => pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';

/** It has neither finished nor been told to stop. */
export const isActive = (pod: Pod): boolean => !isFinished(pod) && pod.metadata.deletionTimestamp === undefined;

export const gracePeriodOf = ({ spec }: Pod): number => (spec?.terminationGracePeriodSeconds ?? 30) * SECOND;

/** The Job controller removes its finalizer from a pod once it has seen the pod end. */
export const isTrackedByJob = ({ metadata }: Pod): boolean =>
  metadata.finalizers?.includes('batch.kubernetes.io/job-tracking') ?? false;
