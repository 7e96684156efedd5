// One workload for each subcause that busybox can show on a real kubelet.
import { expect } from 'vitest';
import { eventually } from '../../support/cluster/api.ts';
import { deployment, pod, pulling, running, SERVE, statefulSet } from '../../support/cluster/manifests.ts';
import type { Fault } from './three-ways.ts';

const fault = (answer: string, spec: object, ...others: object[]): Fault => ({
  answer,
  objects: [deployment(answer.replace(/-.*\/|\//, '-'), spec), ...others],
});

const HTTPD = 'mkdir -p /tmp/www/cgi-bin; echo ok >/tmp/www/index.html; httpd -p 8080 -h /tmp/www';
const cgi = (body: string) =>
  `${HTTPD}; printf '#!/bin/sh\\n${body}\\n' >/tmp/www/cgi-bin/health; chmod +x /tmp/www/cgi-bin/health`;

const probed = (subcause: string, script: string, httpGet: object) =>
  fault(
    `probe-failed/${subcause}`,
    running(`${script}; ${SERVE}`, {
      ports: [{ containerPort: 8080 }],
      readinessProbe: { httpGet: { port: 8080, ...httpGet }, initialDelaySeconds: 3, periodSeconds: 3 },
    }),
  );

const mounting = (script: string, volume: object) =>
  running(script, { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes: [{ name: 'data', ...volume }] });
const TAKES_LOCK = 'mkdir /data/lock || exit 1; exit 2';

export const service = (name: string, spec: object) => ({
  ...{ apiVersion: 'v1', kind: 'Service', metadata: { name } },
  spec: { selector: { app: name }, ports: [{ port: 8080 }], ...spec },
});
const calling = (subcause: string, script: string, ...others: object[]) =>
  fault(`dependency-unreachable/${subcause}`, running(script), ...others);

const outdated: Fault = {
  answer: 'image-not-found/outdated-pod',
  objects: [statefulSet('outdated', pulling(), { updateStrategy: { type: 'OnDelete' } })],
  async then(namespace) {
    // Until the pull has failed, the pod is outdated for no known cause.
    await eventually(async () =>
      expect(JSON.stringify((await namespace.get('Pod', 'outdated-0')).status)).toContain('ErrImagePull'),
    );
    await namespace.rollOut('StatefulSet', 'outdated', running(SERVE));
  },
};

export const RUNNING: Fault[] = [
  probed('wrong-port', HTTPD, { port: 9090 }),
  probed('wrong-protocol', `{ nc -ll -p 8080 -e sh -c 'echo "-ERR unknown command"; sleep 1' & }`, {}),
  probed('wrong-path', HTTPD, { path: '/healthz' }),
  probed('too-slow', cgi('sleep 2'), { path: '/cgi-bin/health' }),
  probed('unhealthy', cgi('echo "Status: 503 Service Unavailable"; echo'), { path: '/cgi-bin/health' }),
  fault(
    'probe-failed/slow-start',
    running(`echo "Loading the index"; sleep 90; ${HTTPD}; ${SERVE}`, {
      ports: [{ containerPort: 8080 }],
      livenessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 2 },
    }),
  ),
  fault('probe-failed/readiness-gate', running(SERVE, {}, { readinessGates: [{ conditionType: 'example.com/lb' }] })),
  fault('app-error/config-invalid', running('set -u; echo "$DATABASE_URL"')),
  fault('app-error/port-in-use', running(`${HTTPD}; httpd -f -p 8080`)),
  fault('app-error/emptydir-leftover', mounting(TAKES_LOCK, { emptyDir: {} })),
  fault(
    'app-error/data-on-volume',
    mounting(TAKES_LOCK, { hostPath: { path: `${process.env.TESTBED_RUN}/locked`, type: 'DirectoryOrCreate' } }),
  ),
  calling('no-such-service', 'wget -q http://ledger:8080/'),
  calling('no-endpoints', 'wget -q http://stock:8080/', service('stock', { clusterIP: 'None' })),
  calling(
    'wrong-port',
    'nc -w 1 10.96.0.80 80 2>/dev/null || echo "FATAL could not connect to 10.96.0.80:80"; exit 1',
    service('prices', { clusterIP: '10.96.0.80' }),
    pod('prices', running(SERVE)),
  ),
  calling('dns', 'wget -q http://api.example.invalid/'),
  fault(
    'out-of-memory/limit',
    running(`sleep 1; exec awk 'BEGIN { s = "x"; while (1) s = s s }'`, { resources: { limits: { memory: '32Mi' } } }),
  ),
  outdated,
];
