// The two broken workloads of a drill. They use the exporter's image and nodes, which the cluster is known to have.
import type { KubernetesObject } from '@kubernetes/client-node';
import { z } from 'zod';
import { CONTAINER_SECURITY, NO_MESH, POD_SECURITY } from '../../../shared/deploy/objects.ts';
import { ANNOTATIONS } from '../../../shared/model/annotations.ts';

export const exporterPodSchema = z.object({
  containers: z.tuple([z.object({ image: z.string() })], z.unknown()),
  nodeSelector: z.unknown().optional(),
  tolerations: z.unknown().optional(),
});

const CRASH = "console.error('fatal: this is a podmedic drill'); process.exit(1)";
const RESOURCES = { requests: { cpu: '10m', memory: '32Mi' }, limits: { memory: '128Mi' } };

export function drillPatients(
  namespace: string,
  { containers: [{ image }], ...placement }: z.infer<typeof exporterPodSchema>,
): KubernetesObject[] {
  // With these, whichever policy matches is due in seconds.
  const annotations = { [ANNOTATIONS.restarts]: '2', [ANNOTATIONS.for]: '5s' };
  const template = (app: string, from: string, restartPolicy: string): object => ({
    metadata: { labels: { app, ...NO_MESH.labels }, annotations: NO_MESH.annotations },
    spec: {
      ...placement,
      restartPolicy,
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      securityContext: POD_SECURITY,
      containers: [
        {
          name: 'drill',
          image: from,
          command: ['node', '-e', CRASH],
          resources: RESOURCES,
          securityContext: CONTAINER_SECURITY,
        },
      ],
    },
  });
  const absent = `${image.replace(/(:[\w.-]+)?(@.*)?$/, '')}:podmedic-drill-no-such-tag`;
  const crashing = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'drill-crash', namespace, annotations },
    spec: { selector: { matchLabels: { app: 'drill-crash' } }, template: template('drill-crash', image, 'Always') },
  };
  const stuck = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'drill-job', namespace, annotations },
    spec: { backoffLimit: 0, template: template('drill-job', absent, 'Never') },
  };
  return [crashing, stuck];
}
