// One broken pod or Job for each cause that the test bed can produce, named after what is wrong with it.
import { createHash } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { IMAGE, job, MISSING_IMAGE, pod, pulling, running, SERVE } from '../../support/cluster/manifests.ts';
import { HOST } from '../../support/cluster/testbed.ts';

export interface Broken {
  cause: string;
  container: string | null;
  object: any;
}

const broken = (cause: string, name: string, spec: object, container: string | null = 'app'): Broken => ({
  cause,
  container,
  object: pod(name, spec),
});
const limit = (memory: string) => ({ resources: { limits: { memory } } });
const withVolume = (script: string, volume: object) =>
  running(script, { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes: [{ name: 'data', ...volume }] });
const withInit = (name: string, script: string) =>
  running(SERVE, {}, { initContainers: [{ name, image: IMAGE, command: ['sh', '-c', script] }] });

/** These count as stuck without any wait. */
export const FAILING: Broken[] = [
  broken('exits-cleanly', 'one-shot', running('echo done')),
  broken('out-of-memory', 'grows', running(`sleep 1; exec awk 'BEGIN { s = "x"; while (1) s = s s }'`, limit('32Mi'))),
  broken(
    'probe-failed',
    'exits-0-on-probe',
    running("trap 'exit 0' TERM; sleep 9999 & wait", {
      livenessProbe: { tcpSocket: { port: 81 }, initialDelaySeconds: 2, periodSeconds: 1, failureThreshold: 1 },
    }),
  ),
  broken('wrong-architecture', 'arm64', running('', { command: ['/bin/wrong-arch'] })),
  broken('command-not-found', 'no-command', running('', { command: ['gunicorn'] })),
  broken('permission-denied', 'not-root', running('mkdir /etc/app', { securityContext: { runAsUser: 1000 } })),
  broken('fatal-signal', 'segfault', running(`sh -c 'kill -SEGV $$$$'; exit $?`)),
  broken('dependency-unreachable', 'no-database', withInit('migrate', 'wget -q http://127.0.0.1:5432/'), 'migrate'),
  broken('app-error', 'bad-setting', running('echo "FATAL invalid setting, password=hunter2"; exit 78')),
  broken(
    'disk-full',
    'full-volume',
    withVolume('dd if=/dev/zero of=/data/x bs=1M count=2', { emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } }),
  ),
  broken('image-not-found', 'no-image', pulling(MISSING_IMAGE)),
  broken('image-registry-unreachable', 'no-registry', pulling('127.0.0.1:1/app:1')),
  // The test bed's API server has a certificate that containerd does not trust.
  broken('image-certificate', 'untrusted', pulling(`${HOST}:443/app:1`)),
  broken('image-invalid', 'bad-name', pulling('localhost/App:')),
  broken('image-never-pull', 'never-pull', running(SERVE, { image: 'localhost/absent:1', imagePullPolicy: 'Never' })),
  broken('config-missing', 'no-env-secret', running(SERVE, { envFrom: [{ secretRef: { name: 'absent' } }] })),
  broken('security-context', 'root-image', running(SERVE, { securityContext: { runAsNonRoot: true } })),
  broken(
    'evicted',
    'hoards',
    running(`dd if=/dev/zero of=/tmp/x bs=1M count=3; ${SERVE}`, {
      resources: { limits: { 'ephemeral-storage': '1Mi' } },
    }),
    null,
  ),
];

export const fromRegistry = (port: number): Broken[] =>
  ['image-denied', 'image-rate-limited', 'image-platform'].map((cause, place) =>
    broken(cause, `refused-${place}`, pulling(`127.0.0.1:${port}/app-${place}:1`)),
  );

/** Refuses app-0, throttles app-1, and has app-2 for another platform only. */
export const registry: RequestListener = (request, response) => {
  if (request.url.includes('app-0')) return response.writeHead(403).end();
  if (request.url.includes('app-1')) return response.writeHead(429).end();
  const mediaType = 'application/vnd.oci.image.index.v1+json';
  const platform = { architecture: 's390x', os: 'linux' };
  const manifests = [
    { mediaType: 'application/vnd.oci.image.manifest.v1+json', digest: `sha256:${'0'.repeat(64)}`, size: 2, platform },
  ];
  const index = JSON.stringify({ schemaVersion: 2, mediaType, manifests });
  const digest = `sha256:${createHash('sha256').update(index).digest('hex')}`;
  response
    .writeHead(200, { 'content-type': mediaType, 'content-length': index.length, 'docker-content-digest': digest })
    .end(index);
};

/** The test bed gives this handler a network whose range is used up. */
export const NO_ADDRESSES = {
  apiVersion: 'node.k8s.io/v1',
  kind: 'RuntimeClass',
  metadata: { name: 'no-addresses' },
  handler: 'no-addresses',
};

const worker = running('true');
const heldOpen = {
  ...worker,
  containers: [...worker.containers, ...running(SERVE, { name: 'istio-proxy' }).containers],
};

/** These count as stuck only after minutes. */
export const WAITING: Broken[] = [
  // The pod's own cgroup has that limit too, so it is the sandbox that cannot start.
  broken('memory-limit-too-small', 'tiny-limit', running(SERVE, limit('100Ki')), null),
  broken('config-missing', 'no-volume-secret', withVolume(SERVE, { secret: { secretName: 'absent' } }), null),
  broken(
    'volume-unavailable',
    'no-host-path',
    withVolume(SERVE, { hostPath: { path: '/absent', type: 'Directory' } }),
    null,
  ),
  broken(
    'sandbox-failed',
    'bad-sysctl',
    running(SERVE, {}, { securityContext: { sysctls: [{ name: 'net.ipv4.ip_local_port_range', value: 'none' }] } }),
    null,
  ),
  broken('no-pod-ip', 'no-address', running(SERVE, {}, { runtimeClassName: NO_ADDRESSES.metadata.name }), null),
  broken('unschedulable', 'too-big', running(SERVE, { resources: { requests: { cpu: '4000' } } }), null),
  broken('probe-failed', 'never-ready', running(SERVE, { readinessProbe: { tcpSocket: { port: 81 } } })),
  // The control plane removes this pod after about a minute.
  broken('node-lost', 'stranded', running(SERVE, {}, { nodeName: 'gone' }), null),
  {
    cause: 'stuck-terminating',
    container: null,
    object: pod('held', running(SERVE), { finalizers: ['example.com/deregister'] }),
  },
  {
    cause: 'job-cannot-create-pods',
    container: null,
    object: job('no-account', running('true', {}, { serviceAccountName: 'absent' })),
  },
  { cause: 'job-sidecar-running', container: 'istio-proxy', object: job('held-open', heldOpen) },
];

export const HEALTHY = [
  pod('serves', running(SERVE)),
  job('finishes', worker),
  pod('migrates', withInit('migrate', SERVE)),
];
