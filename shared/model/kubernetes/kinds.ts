import type * as z from 'zod';
import { controllerRevisionSchema, controllerSchema } from './controller.ts';
import { disruptionBudgetSchema } from './disruption-budget.ts';
import { eventSchema } from './event.ts';
import { objectSchema } from './meta.ts';
import { nodeSchema } from './node.ts';
import { podSchema } from './pod.ts';
import { quotaSchema } from './quota.ts';
import { endpointSliceSchema, serviceSchema } from './service.ts';
import { claimSchema, storageClassSchema, volumeSchema } from './storage.ts';

/** These are read only to explain a pod's trouble. As an owner, each counts as a custom resource does. */
const SURROUNDINGS = {
  Service: { apiVersion: 'v1', resource: 'services', schema: serviceSchema },
  EndpointSlice: { apiVersion: 'discovery.k8s.io/v1', resource: 'endpointslices', schema: endpointSliceSchema },
  PersistentVolumeClaim: { apiVersion: 'v1', resource: 'persistentvolumeclaims', schema: claimSchema },
  PersistentVolume: { apiVersion: 'v1', resource: 'persistentvolumes', schema: volumeSchema },
  StorageClass: { apiVersion: 'storage.k8s.io/v1', resource: 'storageclasses', schema: storageClassSchema },
  ResourceQuota: { apiVersion: 'v1', resource: 'resourcequotas', schema: quotaSchema },
  LimitRange: { apiVersion: 'v1', resource: 'limitranges', schema: objectSchema },
  VerticalPodAutoscaler: {
    apiVersion: 'autoscaling.k8s.io/v1',
    resource: 'verticalpodautoscalers',
    schema: objectSchema,
  },
} as const;

/** Every kind that podmedic reads by its name. All but VerticalPodAutoscaler are built in. */
export const KINDS = {
  Pod: { apiVersion: 'v1', resource: 'pods', schema: podSchema },
  Event: { apiVersion: 'v1', resource: 'events', schema: eventSchema },
  Node: { apiVersion: 'v1', resource: 'nodes', schema: nodeSchema },
  Namespace: { apiVersion: 'v1', resource: 'namespaces', schema: objectSchema },
  ReplicationController: { apiVersion: 'v1', resource: 'replicationcontrollers', schema: controllerSchema },
  Deployment: { apiVersion: 'apps/v1', resource: 'deployments', schema: controllerSchema },
  ReplicaSet: { apiVersion: 'apps/v1', resource: 'replicasets', schema: controllerSchema },
  StatefulSet: { apiVersion: 'apps/v1', resource: 'statefulsets', schema: controllerSchema },
  DaemonSet: { apiVersion: 'apps/v1', resource: 'daemonsets', schema: controllerSchema },
  ControllerRevision: { apiVersion: 'apps/v1', resource: 'controllerrevisions', schema: controllerRevisionSchema },
  Job: { apiVersion: 'batch/v1', resource: 'jobs', schema: controllerSchema },
  CronJob: { apiVersion: 'batch/v1', resource: 'cronjobs', schema: controllerSchema },
  PodDisruptionBudget: { apiVersion: 'policy/v1', resource: 'poddisruptionbudgets', schema: disruptionBudgetSchema },
  ...SURROUNDINGS,
} as const;

export type Kind = keyof typeof KINDS;
export type ObjectOf<K extends Kind> = z.infer<(typeof KINDS)[K]['schema']>;

/** The kind that a reference names. A custom resource may share a name with one, as Volcano's Job does. */
export function knownKind({ apiVersion, kind }: { apiVersion?: string; kind?: string }): Kind | undefined {
  if (kind === undefined || !Object.hasOwn(KINDS, kind)) return undefined;
  const group = (version: string): string => version.slice(0, Math.max(0, version.indexOf('/')));
  return group(apiVersion ?? '') === group(KINDS[kind as Kind].apiVersion) ? (kind as Kind) : undefined;
}

export function builtInKind(ref: { apiVersion?: string; kind?: string }): Kind | undefined {
  const kind = knownKind(ref);
  return kind !== undefined && kind in SURROUNDINGS ? undefined : kind;
}
