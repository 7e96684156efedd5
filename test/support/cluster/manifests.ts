// Workloads for the test bed. Each builder takes a pod spec from `running` or `pulling`.
import { HOST } from './testbed.ts';

export const IMAGE = 'localhost/busybox:1';
/** The test bed's registry is empty. */
export const MISSING_IMAGE = '127.0.0.1:5000/app:missing';

export const SERVE = 'trap exit TERM; sleep 9999 & wait';
export const CRASH = 'echo "panic: no stock for order 42"; exit 3';

/** With no probe, a kubelet that is slow to see a crash shows the pod as Ready for longer than the tests' `settle`. */
export const NEVER_READY = { readinessProbe: { tcpSocket: { port: 81 } } };

/** Fetches from a server of the test's. */
export const fetchFrom = (port: number, path = '') => `wget -q -O - http://${HOST}:${port}/${path}`;

export const running = (script: string, container: object = {}, spec: object = {}) => ({
  // Otherwise MissingClusterDNS warnings use up the pod's allowance of Events.
  dnsPolicy: 'Default',
  automountServiceAccountToken: false,
  terminationGracePeriodSeconds: 2,
  containers: [{ name: 'app', image: IMAGE, command: ['sh', '-c', script], ...container }],
  ...spec,
});

export const pulling = (image = MISSING_IMAGE, spec: object = {}) => running(SERVE, { image }, spec);

export const pod = (name: string, spec: object, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: name }, ...metadata },
  spec,
});

const templateOf = (name: string, spec: object) => ({ metadata: { labels: { app: name } }, spec });

const controller =
  (kind: string) =>
  (name: string, podSpec: object, spec: object = {}, metadata: object = {}) => ({
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, ...metadata },
    spec: { selector: { matchLabels: { app: name } }, template: templateOf(name, podSpec), ...spec },
  });

export const deployment = controller('Deployment');
export const statefulSet = controller('StatefulSet');
export const daemonSet = controller('DaemonSet');

export const job = (name: string, podSpec: object, spec: object = {}, metadata: object = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, ...metadata },
  spec: { template: templateOf(name, { restartPolicy: 'Never', ...podSpec }), ...spec },
});

export const everyMinute = (name: string, podSpec: object) => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name },
  spec: { schedule: '* * * * *', failedJobsHistoryLimit: 10, jobTemplate: { spec: job(name, podSpec).spec } },
});

export const conditionOf = (object: any, type: string) =>
  object.status?.conditions?.find((condition) => condition.type === type && condition.status === 'True');

export const isReady = (pod: any) => conditionOf(pod, 'Ready') !== undefined;
export const restartsOf = (pod: any): number => pod.status.containerStatuses?.[0].restartCount ?? 0;
export const imageOf = (workload: any): string => (workload.spec.template ?? workload).spec.containers[0].image;
export const evidenceOn = (object: any): string | undefined => object.metadata.annotations?.['podmedic/evidence'];
