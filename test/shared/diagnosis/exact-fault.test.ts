// The subcause, culprit, fix and remedy of faults that the test bed cannot produce, or cannot produce on demand.
import { describe, expect, it } from 'vitest';
import { inContext } from '../../../shared/diagnosis/next-step.ts';
import { ownedBy } from '../../support/builders.ts';
import { ago, crashing, creating, diagnose, ended, event, pod, running, unscheduled, waiting } from './pods.ts';
import { about, findingsIn, object, survey } from './saved-objects.ts';

const named = (name: string, metadata: object = {}) => ({ name, uid: `uid-${name}`, ...metadata });
const node = (name: string, labels: object = {}, spec: object = {}) =>
  object('Node', name, {
    ...{ metadata: { labels }, spec },
    status: { conditions: [{ type: 'Ready', status: 'True' }], allocatable: { cpu: '2', memory: '4Gi' } },
  });
const mounting = (volume: object) =>
  [
    { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
    { spec: { volumes: [{ name: 'data', ...volume }] } },
  ] as const;
const logging = (log: string, container: object = {}, options: object = {}) =>
  diagnose(crashing(ended(1), container, options), { log: `${log}\n` });

describe('a pod with no node', () => {
  it('is told the label value that would work', async () => {
    const message = "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.";
    const waits = unscheduled(message, { spec: { nodeSelector: { disk: 'sdd' } } });
    const [found] = await findingsIn(waits, node('a', { disk: 'ssd' }), node('b'));
    expect(found).toMatchObject({
      subcause: 'node-selector',
      remedy: 'person',
      advice: expect.stringContaining('ssd'),
    });
    expect(found.culprit.field).toContain('nodeSelector');
  });

  it('is kept off by what bars the nodes that it could otherwise have', () => {
    const message =
      "0/9 nodes are available: 1 Insufficient cpu, 3 node(s) had untolerated taint {gpu: true}, 5 node(s) didn't match Pod's node affinity/selector.";
    expect(diagnose(unscheduled(message))).toMatchObject({ subcause: 'cpu' });
  });

  it('needs a new pod only if the node that it is nominated to is gone', async () => {
    const waits = unscheduled('0/1 nodes are available: 1 Insufficient cpu.');
    waits.status.nominatedNodeName = 'b';
    expect(await findingsIn(waits, node('a'))).toMatchObject([{ subcause: 'stale-nomination', remedy: 'new-pod' }]);
    expect(await findingsIn(waits, node('b'))).toMatchObject([{ subcause: 'cpu', remedy: 'wait' }]);
  });

  it('has no subcause for words that podmedic does not know', () => {
    const found = diagnose(unscheduled('0/3 nodes are available: 3 node(s) were refused by the Tetris plugin.'));
    expect([found.cause, found.subcause]).toEqual(['unschedulable', undefined]);
  });
});

describe('a bad node', () => {
  const NO_NETWORK = event(
    'FailedCreatePodSandBox',
    'failed to setup network for sandbox: plugin type="aws-cni" failed',
  );
  const broken = (name: string, nodeName = 'a') => {
    const stuck = creating({ metadata: named(name), spec: { nodeName } });
    return [stuck, about(stuck, NO_NETWORK)];
  };
  const well = pod({ containers: [{ ready: true }], metadata: named('well'), spec: { nodeName: 'b' } });
  const subcauses = async (...objects: any[]) => (await findingsIn(...objects)).map(({ subcause }) => subcause);

  it('breaks two workloads while another node runs its pods', async () => {
    const found = { subcause: 'bad-node', remedy: 'other-node', culprit: { kind: 'Node', name: 'a' } };
    expect(await findingsIn(...broken('cart'), ...broken('pay'), well)).toMatchObject([found, found]);
  });

  it('is not shown by one workload, with no other node, or by a fault on every node', async () => {
    expect(await subcauses(...broken('cart'), well)).toEqual([null]);
    expect(await subcauses(...broken('cart'), ...broken('pay'))).toEqual([null, null]);
    expect(await subcauses(...broken('cart'), ...broken('pay'), ...broken('mail', 'b'), well)).toEqual([
      null,
      null,
      null,
    ]);
  });

  it('is not shown by three programs that crash by themselves', async () => {
    const crashes = ['cart', 'pay', 'mail'].map((name) => crashing(ended(1), {}, { metadata: named(name) }));
    expect(await subcauses(...crashes, well)).toEqual([null, null, null]);
  });
});

describe("a StatefulSet's stuck pod", () => {
  async function remedyFor(ordinal: number, rollingUpdate: object = {}, updateRevision = 'db-new') {
    const set = object('StatefulSet', 'db', {
      spec: { replicas: 2, updateStrategy: { rollingUpdate } },
      status: { updateRevision },
    });
    const labels = { 'controller-revision-hash': 'db-old' };
    const metadata = named(`db-${ordinal}`, { labels, ownerReferences: ownedBy(set) });
    return (await findingsIn(set, crashing(ended(1), {}, { metadata })))[0].remedy;
  }

  it('is outdated only if a new one would have another template', async () => {
    expect(await remedyFor(0)).toBe('new-pod');
    expect(await remedyFor(0, {}, 'db-old')).toBe('person');
    expect(await remedyFor(0, { partition: 1 })).toBe('person');
  });
});

describe('a Service that the log names', () => {
  const caller = crashing(ended(1));
  const files = { 'shop/cart-0/app.log': 'fatal: dial tcp db:5432: connect: connection refused\n' };
  const service = (port = 5432) => object('Service', 'db', { spec: { selector: { app: 'db' }, ports: [{ port }] } });
  const database = (ports: object[]) =>
    pod({ containers: [{ ready: true, ports }], metadata: named('db-0', { labels: { app: 'db' } }) });
  const findingFor = async (...around: any[]) => (await survey([caller, ...around], { files })).findings[0];

  it.each([
    ['no-endpoints', 'wait', [service()]],
    ['wrong-port', 'person', [service(3306), database([])]],
    ['wrong-port', 'person', [service(), database([{ containerPort: 5433 }])]],
    [null, 'wait', [service(), database([{ containerPort: 5432 }])]],
    [null, 'wait', []],
  ])('is %s, for which the remedy is %s', async (subcause, remedy, around) => {
    expect(await findingFor(...around)).toMatchObject({ subcause, remedy, culprit: { kind: 'Service', name: 'db' } });
  });
});

describe('a fix', () => {
  const killed = (container: object, options: object = {}) =>
    crashing(ended(137, { reason: 'OOMKilled' }), container, options);
  const limit = (memory: string) => ({ resources: { limits: { memory } } });
  const patchFor = async (stuck: any, log?: string) =>
    (await survey([stuck], { files: log && { 'shop/cart-0/app.log': log } })).findings[0].fix?.patch;

  it('doubles the memory limit, and keeps a Guaranteed pod so', async () => {
    expect(await patchFor(killed(limit('256Mi')))).toEqual({
      spec: { containers: [{ name: 'app', ...limit('512Mi') }] },
    });
    expect(await patchFor(killed(limit('1Gi'), { status: { qosClass: 'Guaranteed' } }))).toMatchObject({
      spec: { containers: [{ resources: { limits: { memory: '2Gi' }, requests: { memory: '2Gi' } } }] },
    });
  });

  it("raises the pod's own limit where the container has none", async () => {
    expect(await patchFor(killed({}, { spec: limit('256Mi') }))).toEqual({ spec: limit('512Mi') });
  });

  it('goes by the limit in force after a resize', () => {
    const resized = killed(limit('1Gi'));
    Object.assign(resized.status.containerStatuses[0], limit('256Mi'));
    expect(diagnose(resized).summary).toContain('256Mi');
  });

  it('is for the template of the top owner', async () => {
    const template = { spec: { containers: [{ name: 'app', ...limit('256Mi') }] } };
    const set = object('DaemonSet', 'agent', { spec: { template } });
    const [{ fix }] = await findingsIn(set, killed(limit('256Mi'), { metadata: { ownerReferences: ownedBy(set) } }));
    expect(fix.patch).toEqual({ spec: { template: { spec: { containers: [{ name: 'app', ...limit('512Mi') }] } } } });
  });

  it('mounts an emptyDir on a scratch path, and never over the program', async () => {
    const readOnly = crashing(ended(1), { securityContext: { readOnlyRootFilesystem: true } });
    const error = (path: string) => `OSError: [Errno 30] Read-only file system: '${path}'\n`;
    expect(await patchFor(readOnly, error('/tmp/cache'))).toMatchObject({
      spec: { containers: [{ volumeMounts: [{ mountPath: '/tmp' }] }], volumes: [{ emptyDir: {} }] },
    });
    expect(await patchFor(readOnly, error('/app/settings.py'))).toBeUndefined();
  });

  it('is none where there is no limit to raise, and the node ran out', async () => {
    expect(await findingsIn(killed({}))).toMatchObject([{ subcause: 'node', fix: null }]);
  });

  it('is none for a heap, which the limit does not set', async () => {
    const log = 'java.lang.OutOfMemoryError: Java heap space\n';
    expect(await patchFor(crashing(ended(1), limit('256Mi')), log)).toBeUndefined();
  });
});

describe('advice', () => {
  it.each<any>([
    ['app: error while loading shared libraries: libssl.so.3: cannot open', [], /shared library/],
    ['exec /entrypoint.sh: no such file or directory', [], /`#!` line/],
    ['exec /server: no such file or directory', [], /loader/],
    ['nginx: [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)', [], /below port 1024/],
    ["chown: changing ownership of '/var/lib/app': Operation not permitted", [], /CHOWN/],
    [
      'mkdir: /data/db: Permission denied',
      mounting({ persistentVolumeClaim: { claimName: 'db' } }),
      /claim db.*fsGroup/,
    ],
    ['open /data/app.conf: read-only file system', mounting({ configMap: {} }), /\/data is mounted read-only/],
    ['write /data/wal: no space left on device', mounting({ persistentVolumeClaim: { claimName: 'db' } }), /claim db/],
  ])('fits "%s"', (log, [container, options], advice) =>
    expect(logging(log, container, options).advice).toMatch(advice),
  );

  it('quotes the root of an exception', () => {
    const log =
      'java.lang.IllegalStateException: Failed to start\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException: bad key';
    expect(logging(log).evidence.map(({ text }) => text)).toContain('Caused by: java.io.IOException: bad key');
  });

  it('names the context in its command, as one word', () => {
    expect(inContext('kubectl -n shop get pods', 'a b;c')).toBe("kubectl --context 'a b;c' -n shop get pods");
  });
});

describe('it is not misled by', () => {
  it('a hint that follows the error', () => {
    const log = 'Error: connect ECONNREFUSED 10.0.0.7:5432\nHint: check that the config is not invalid';
    expect(logging(log).cause).toBe('dependency-unreachable');
  });

  it("a server's words about a client", () => {
    const log =
      'LOG:  database system is ready to accept connections\nFATAL:  password authentication failed for user "x"';
    expect(logging(log).subcause).toBeUndefined();
  });

  it("a word in a probe command's own output", () => {
    const unready = pod({ containers: [{ readinessProbe: { exec: { command: ['check'] } } }] });
    const events = [
      event('Unhealthy', 'Readiness probe failed: replica lag over the 404 s timeout', { container: 'app' }),
    ];
    expect(diagnose(unready, { events }).subcause).toBe('unhealthy');
  });

  it("one word in a runtime's long message", () => {
    const message =
      'failed to create containerd task: runc create failed: error mounting "/var/lib/kubelet/seccomp/x" to rootfs at "/etc/selinux": not a directory';
    expect(diagnose(creating({}, { state: waiting('RunContainerError', message) })).cause).toBe('volume-unavailable');
  });

  it('PostStartHookError', () => {
    const hooked = creating({}, { state: waiting('PostStartHookError', 'Exec lifecycle hook failed') });
    expect(diagnose(hooked)).toMatchObject({
      cause: 'app-error',
      blame: { ownField: expect.stringContaining('postStart') },
    });
  });

  it('a container that restarts by rules of its own, caught while it is down', () => {
    const restartPolicyRules = [{ action: 'Restart', exitCodes: { operator: 'In', values: [42] } }];
    const down = (code: number) =>
      crashing(
        ended(code, { at: 60 }),
        { state: ended(code), restartPolicy: 'Never', restartPolicyRules },
        { spec: { restartPolicy: 'Never' } },
      );
    expect(diagnose(down(42))?.symptom).toBe('crash-loop');
    expect(diagnose(down(1))?.symptom).not.toBe('crash-loop');
  });
});

describe('--eager', () => {
  it('explains what is too young to be stuck, and says nothing of a pod that is well', async () => {
    const young = unscheduled('0/1 nodes are available: 1 Insufficient cpu.', { age: 10 });
    const well = pod({
      containers: [{ ready: true, state: running(5) }],
      metadata: named('well', { creationTimestamp: ago(6) }),
    });
    expect(await survey([young, well])).toMatchObject({ findings: [], early: 1 });
    expect((await survey([young, well], { eager: true })).findings).toMatchObject([{ subcause: 'cpu', stuck: false }]);
  });
});
