import * as z from 'zod';
import { SECOND } from '../time.ts';
import { count, flag, listOf, maybe, text, textMap, texts } from './lenient.ts';
import { conditionOf, conditionSchema, objectSchema } from './meta.ts';
import { nodeSelectorSchema } from './selector.ts';

const anyObject = maybe(z.looseObject({}));

const port = maybe(z.union([z.number(), z.string()]));
const resources = maybe(z.looseObject({ requests: textMap, limits: textMap }));

const probeSchema = maybe(
  z.looseObject({
    ...{ initialDelaySeconds: count, periodSeconds: count, timeoutSeconds: count, failureThreshold: count },
    httpGet: maybe(z.looseObject({ port, path: text, scheme: text })),
    tcpSocket: maybe(z.looseObject({ port })),
    grpc: maybe(z.looseObject({ port })),
    exec: anyObject,
  }),
);
export type Probe = NonNullable<z.infer<typeof probeSchema>>;

const containerSchema = z.looseObject({
  name: z.string(),
  image: text,
  command: texts,
  args: texts,
  stdin: flag,
  tty: flag,
  restartPolicy: text,
  restartPolicyRules: listOf(
    z.looseObject({ action: text, exitCodes: maybe(z.looseObject({ operator: text, values: listOf(z.number()) })) }),
  ),
  resources,
  resizePolicy: listOf(z.looseObject({ resourceName: text, restartPolicy: text })),
  env: listOf(z.looseObject({ name: text, value: text })),
  securityContext: maybe(z.looseObject({ readOnlyRootFilesystem: flag })),
  ports: listOf(z.looseObject({ name: text, containerPort: count, hostPort: count, protocol: text })),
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
  resources,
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
      serviceAccountName: text,
      hostNetwork: flag,
      dnsPolicy: text,
      resources,
      nodeSelector: textMap,
      affinity: maybe(
        z.looseObject({
          nodeAffinity: maybe(z.looseObject({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorSchema })),
        }),
      ),
      tolerations: listOf(z.looseObject({ key: text, operator: text, value: text, effect: text })),
      topologySpreadConstraints: listOf(z.looseObject({ topologyKey: text, whenUnsatisfiable: text })),
      restartPolicy: text,
      priorityClassName: text,
      activeDeadlineSeconds: count,
      terminationGracePeriodSeconds: count,
      containers: listOf(containerSchema),
      initContainers: listOf(containerSchema),
      ephemeralContainers: listOf(containerSchema),
      volumes: listOf(
        z.looseObject({
          name: text,
          persistentVolumeClaim: maybe(z.looseObject({ claimName: text, readOnly: flag })),
          hostPath: anyObject,
          ephemeral: anyObject,
          emptyDir: anyObject,
        }),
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
      nominatedNodeName: text,
      qosClass: text,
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
