// Pod specs that are broken in the ways for which there is a fix. The scenarios and the benchmark share them.
import { running, SERVE } from '../../support/cluster/manifests.ts';
import { HOST } from '../../support/cluster/testbed.ts';

const LISTEN = `httpd -p 8080 -h /etc; ${SERVE}`;
const ports = [{ containerPort: 8080 }];
const asking = (port: number) => ({ tcpSocket: { port }, periodSeconds: 2 });
/** It is Ready only once it has got as far as LISTEN. */
export const serving = (script: string, container: object = {}, spec: object = {}) =>
  running(`${script}; ${LISTEN}`, { ports, readinessProbe: asking(8080), ...container }, spec);

export const ARGO_CD = { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/web' } };

export const allocate = (mebibytes: number, after = 2) =>
  `sleep ${after}; dd if=/dev/zero of=/dev/null bs=${mebibytes}M count=1 || exit 137`;
export const limited = (memory: string) => ({ resources: { limits: { memory } } });

export const needsMemory = (mebibytes = 44, limit = '32Mi', spec: object = {}) =>
  serving(allocate(mebibytes), limited(limit), spec);
/** The kubelet resizes only a container that it finds running, and a busy one misses those that are killed at once. */
export const needsMemorySoon = () => serving(allocate(44, 8), limited('32Mi'));
export const batchNeedsMemory = (mebibytes = 44) => running(allocate(mebibytes), limited('32Mi'));

export const startsSlowly = () => serving('echo "Loading the index"; sleep 20', { livenessProbe: asking(8080) });
export const probedOnWrongPort = () => serving('true', { readinessProbe: { ...asking(9090), initialDelaySeconds: 3 } });
export const writesToTmp = () =>
  serving('touch /tmp/cache || exit 1', { securityContext: { readOnlyRootFilesystem: true } });
export const waitsOnStdin = () => running('echo "Press Enter to stop the server"; read line; exit 0');

const MOUNTS_DATA = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };
const HAS_DATA = { volumes: [{ name: 'data', emptyDir: {} }] };

/** It takes a lock in an `emptyDir`, and dies without letting go of it while `dies` succeeds. */
export const leavesLock = (dies: string) =>
  serving(`mkdir /data/lock || exit 1; if ${dies}; then exit 2; fi`, MOUNTS_DATA, HAS_DATA);

export const memoryLimitOf = (object: any): string =>
  (object.spec.template ?? object).spec.containers[0].resources.limits.memory;

export const refusedByDatabase = (port: number) => `echo "FATAL could not connect to db:${port}: connection refused"`;

/** It exits when its database goes. There is no cluster DNS, so that name leads straight to a server of the test's. */
export function callsDatabase(port: number, first = 'true') {
  const ask = `wget -q -O - http://db:${port}/ 2>/dev/null`;
  const script = `${first}; ${ask} && httpd -p 8080 -h /etc; while ${ask}; do sleep 2; done; ${refusedByDatabase(port)}; exit 1`;
  return running(
    script,
    { readinessProbe: asking(8080), ...MOUNTS_DATA },
    { hostAliases: [{ ip: HOST, hostnames: ['db'] }], ...HAS_DATA },
  );
}
