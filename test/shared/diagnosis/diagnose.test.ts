import { describe, expect, it } from 'vitest';
import { diagnoseJob } from '../../../shared/diagnosis/diagnose-job.ts';
import { controllerSchema } from '../../../shared/model/kubernetes/controller.ts';
import {
  ago,
  backOff,
  crashing,
  creating,
  diagnose,
  ended,
  event,
  node,
  NOW,
  pod,
  running,
  unscheduled,
  waiting,
} from './pods.ts';

const limit = (memory: string) => ({ resources: { limits: { memory } } });

describe('probes', () => {
  // It gives up 20 to 30 s after the start.
  const probed = { livenessProbe: { periodSeconds: 10, failureThreshold: 3 } };
  const failing = event('Unhealthy', 'Liveness probe failed: HTTP probe failed with statuscode: 404', {
    at: 900,
    count: 9,
  });
  const killed = (at: number) => event('Killing', 'Container app failed liveness probe, will be restarted', { at });
  const backingOff = event('BackOff', 'Back-off restarting failed container');

  it.each<any>([
    [
      'a kill in this run, whatever the exit code',
      ended(1, { ran: 28 }),
      [killed(32)],
      'FATAL interrupted\n',
      'probe-failed',
    ],
    ['an old kill and the same kind of end', ended(0, { ran: 200 }), [killed(900)], '', 'probe-failed'],
    [
      "an old kubelet's wording",
      ended(137, { ran: 60 }),
      [
        event(
          'Killing',
          'Killing container with id docker://app:Container failed liveness probe.. Container will be killed and recreated.',
        ),
      ],
      '',
      'probe-failed',
    ],
    ['failures whose kill was not recorded', ended(143, { ran: 200 }), [failing], '', 'probe-failed'],
    ['no Events left, but SIGKILL just on time', ended(137, { ran: 58 }), [backingOff], '', 'probe-failed'],
    [
      'no Events left, but a shutdown just on time',
      ended(0, { ran: 28 }),
      [backingOff],
      'received SIGTERM\n',
      'probe-failed',
    ],
    [
      'an old kill, and a run too short for the probe',
      ended(0, { ran: 2 }),
      [killed(900), failing],
      '',
      'exits-cleanly',
    ],
    [
      'an old kill, and an error of its own now',
      ended(1, { ran: 28 }),
      [killed(900), failing],
      'FATAL invalid port\n',
      'app-error',
    ],
    ['a long run that ends by itself', ended(0, { ran: 200 }), [backingOff], 'done, shutting down\n', 'exits-cleanly'],
    ['exit 0 after a long run, and no Events to tell', ended(0, { ran: 200 }), [], '', 'unknown'],
    ['SIGKILL at another time', ended(137, { ran: 200 }), [backingOff], '', 'unknown'],
    [
      'the OOM killer, with a probe failing meanwhile',
      ended(137, { ran: 28, reason: 'OOMKilled' }),
      [killed(32)],
      '',
      'out-of-memory',
    ],
    [
      'a JVM that hangs once out of heap',
      ended(143, { ran: 28 }),
      [killed(32)],
      'java.lang.OutOfMemoryError: Java heap space\n',
      'out-of-memory',
    ],
  ])('%s', (_, exit, events, log, cause) => {
    expect(diagnose(crashing(exit, probed), { events, log }).cause).toBe(cause);
  });

  it("does not blame one container for another's probe", () => {
    const events = [event('Killing', 'Container other failed liveness probe, will be restarted')];
    expect(diagnose(crashing(ended(0, { ran: 200 })), { events, log: '' }).cause).toBe('exits-cleanly');
  });

  it('reports a failing readiness probe after two minutes, and a startup probe only after ten', () => {
    const at = (kind: string, age: number) =>
      diagnose(pod({ age, containers: [{ [`${kind.toLowerCase()}Probe`]: {} }] }), {
        events: [event('Unhealthy', `${kind} probe failed: refused`)],
      });
    expect(at('Readiness', 120)).toMatchObject({ cause: 'probe-failed', container: 'app', stuck: true });
    expect([at('Readiness', 119).stuck, at('Startup', 599).stuck, at('Startup', 600).stuck]).toEqual([
      false,
      false,
      true,
    ]);
  });
});

describe('crashes', () => {
  it.each<any>([
    ['no log', crashing(ended(1)), {}, 'unknown'],
    ['an empty log', crashing(ended(1)), { log: '' }, 'app-error'],
    [
      'a termination message in place of a log',
      crashing(ended(1, { message: 'dial tcp: connection refused' })),
      {},
      'dependency-unreachable',
    ],
    [
      "Docker's report of a runtime killed at the start",
      crashing(ended(128, { reason: 'OOMKilled', message: 'OCI runtime create failed' })),
      {},
      'memory-limit-too-small',
    ],
    [
      'a last state that was cleaned away',
      crashing(undefined),
      { log: 'exec /app: exec format error\n' },
      'wrong-architecture',
    ],
    ['exit 127 and no log', crashing(ended(127)), {}, 'command-not-found'],
    ['exit 139 and no log', crashing(ended(139)), {}, 'fatal-signal'],
    ['a node that keeps restarting', crashing(ended(255, { reason: 'Unknown' })), { log: 'serving\n' }, 'unknown'],
    [
      'a new run that is already failing, in a dump',
      crashing(ended(1), { state: running(5) }),
      { log: 'WARN db: connection refused, retrying\n' },
      'dependency-unreachable',
    ],
    [
      'a new run that says nothing yet, in a dump',
      crashing(ended(1), { state: running(5) }),
      { log: 'starting\n' },
      'unknown',
    ],
    [
      'killed at once under a tiny limit',
      crashing(ended(137, { reason: 'OOMKilled' }), limit('2Mi')),
      { log: '' },
      'memory-limit-too-small',
    ],
    [
      'a sandbox that is rebuilt again and again',
      crashing(ended(0)),
      { log: '', events: [event('SandboxChanged', 'Pod sandbox changed')] },
      'sandbox-failed',
    ],
    [
      'a postStart hook',
      crashing(ended(137)),
      { log: '', events: [event('FailedPostStartHook', 'PostStartHook failed')] },
      'app-error',
    ],
    [
      'a subPath that worked before',
      crashing(ended(1), {
        state: waiting('CreateContainerConfigError', 'failed to prepare subPath for volumeMount "v"'),
      }),
      {},
      'stale-mount',
    ],
  ])('%s', (_, subject, seen, cause) => {
    expect(diagnose(subject, seen).cause).toBe(cause);
  });

  it.each([
    ['istio-validation', 126, 'Error connecting to 127.0.0.6:15002: connect: connection refused\n', 'mesh-not-ready'],
    ['linkerd-network-validator', 95, undefined, 'mesh-not-ready'],
    ['istio-validation', 1, 'exec /usr/local/bin/pilot-agent: exec format error\n', 'wrong-architecture'],
    ['istio-init', 1, 'iptables-restore: Permission denied (you must be root)\n', 'permission-denied'],
  ])('%s with exit %i', (name, code, log, cause) => {
    const subject = creating(
      { init: [{ name, state: backOff(), lastState: ended(code), restartCount: 5 }] },
      { state: waiting('PodInitializing') },
    );
    expect(diagnose(subject, { container: name, log })).toMatchObject({ cause, container: name });
  });

  it.each<any>([
    ['in back-off', { state: backOff() }, '', 'dependency-unreachable'],
    ['just ended', { state: ended(1) }, 'starting\n', 'dependency-unreachable'],
    ['at its first end', { state: ended(1), lastState: undefined, restartCount: 0 }, '', 'dependency-unreachable'],
    ['ended otherwise than before', { state: ended(2) }, '', 'unknown'],
    ['ended on an error of its own', { state: ended(1) }, 'FATAL invalid port\n', 'app-error'],
  ])('a container seen %s may have restarted before its log was read', (_, caught, log, cause) => {
    const previous = "wget: can't connect to remote host: Connection refused\n";
    expect(diagnose(crashing(ended(1), caught), { log, previous }).cause).toBe(cause);
  });

  it('blames a native sidecar, and not the container that waits for it', () => {
    const init = [{ name: 'proxy', restartPolicy: 'Always', state: backOff(), lastState: ended(0), restartCount: 5 }];
    const diagnosis = diagnose(creating({ init }, { state: waiting('PodInitializing') }));
    expect(diagnosis).toMatchObject({
      cause: 'exits-cleanly',
      container: 'proxy',
      summary: expect.stringMatching(/^Sidecar proxy/),
    });
  });
});

describe('advice', () => {
  it.each<any>([
    [{ command: ['printenv'] }, 'x\n', "replaces the image's entrypoint"],
    [{}, 'sent 12 mails\n', 'belongs in a Job'],
    [{ command: ['server'] }, 'Press any key to stop\n', 'stdin: true'],
    [{ command: ['/bin/bash'] }, '', 'stdin: true'],
    [{ args: ['start'] }, 'started (pid 18)\n', 'foreground'],
  ])('for exit 0 with %j and the log %j', (spec, log, advice) => {
    expect(diagnose(crashing(ended(0), spec), { log })).toMatchObject({
      advice: expect.stringContaining(advice),
      newPodHelps: 'no',
    });
  });

  it("gives the limit for OOM, and the exit code's meaning for a crash", () => {
    expect(diagnose(crashing(ended(137, { reason: 'OOMKilled' }), limit('256Mi'))).summary).toContain('256Mi');
    expect(diagnose(crashing(ended(78)), { log: 'bye\n' }).summary).toContain('78 (a configuration error)');
  });

  it('knows a limit in thousandths of a byte', () => {
    const events = [
      event('FailedCreatePodSandBox', 'OCI runtime create failed: read init-p: connection reset by peer'),
    ];
    expect(diagnose(creating({}, limit('512m')), { events })).toMatchObject({
      cause: 'memory-limit-too-small',
      advice: expect.stringContaining('from 512m to 512Mi'),
    });
  });

  it('says that a new pod clears what an earlier run left in an emptyDir', () => {
    const mount = { volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }] };
    const helps = (volume: any) =>
      diagnose(crashing(ended(1), mount, { spec: { volumes: [{ name: 'tmp', ...volume }] } }), {
        log: "mkdir: cannot create directory '/tmp/certs': File exists\n",
      }).newPodHelps;
    expect([helps({ emptyDir: {} }), helps({ persistentVolumeClaim: {} })]).toEqual(['yes', 'no']);
  });

  it('gives a command for the right log, with hostile names quoted', () => {
    const exit = ended(1);
    expect(diagnose(crashing(exit), { log: '' }).command).toBe('kubectl -n shop logs cart-0 -c app --previous');
    const hostile = crashing(exit, { state: exit }, { metadata: { name: "-x;$(id)'\n" } });
    expect(diagnose(hostile, { log: '' }).command).toBe(String.raw`kubectl -n shop logs '_x;$(id)'\''_' -c app`);
  });

  it('keeps secrets and control characters out, literal env values included', () => {
    const subject = crashing(ended(1), { env: [{ name: 'DB_PASSWORD', value: 'plain words' }] });
    const { evidence } = diagnose(subject, {
      log: 'FATAL \x1b[31minvalid\x07 login plain words at postgres://u:hunter2@db\n',
    });
    expect(evidence[0].text).toBe('FATAL invalid\ufffd login [redacted] at postgres://u:[redacted]@db');
  });
});

describe('waits', () => {
  const mount = event('FailedMount', 'MountVolume.SetUp failed for volume "v" : secret "s" not found', { at: 100 });

  it('are stuck after two minutes if explained, and after ten if not', () => {
    const stuck = (age: number, events: any[]) => diagnose(creating({ age }), { events }).stuck;
    expect([stuck(119, [mount]), stuck(120, [mount]), stuck(599, []), stuck(600, [])]).toEqual([
      false,
      true,
      false,
      true,
    ]);
  });

  it.each<any>([
    ['a pull that has begun since', [mount, event('Pulling', 'Pulling image "big"', { at: 50 })]],
    [
      'an attachment that has succeeded since',
      [event('FailedAttachVolume', 'Multi-Attach error', { at: 99 }), event('SuccessfulAttachVolume', 'ok')],
    ],
  ])('are not explained by a warning and %s', (_, events) => {
    expect(diagnose(creating({ age: 300 }), { events })).toMatchObject({ cause: 'unknown', stuck: false });
  });

  it('are explained by the later of a volume and a sandbox error', () => {
    expect(
      diagnose(creating(), { events: [mount, event('FailedCreatePodSandBox', 'cni plugin not initialized')] }).cause,
    ).toBe('sandbox-failed');
  });

  it('include an init container that polls a service for ten minutes', () => {
    const subject = (age: number) =>
      pod({
        age,
        init: [{ command: ['sh', '-c', 'until nc -z db 5432; do sleep 2; done'] }],
        containers: [{ state: waiting('PodInitializing') }],
      });
    const seen = { container: 'setup', log: "nc: bad address 'db'\n" };
    expect(diagnose(subject(599), seen)).toBeUndefined();
    expect(diagnose(subject(600), seen)).toMatchObject({
      cause: 'dependency-unreachable',
      container: 'setup',
      stuck: true,
    });
  });

  it.each([
    ['0/3 nodes are available: 1 node(s) had untolerated taint, 2 Insufficient memory.', 'enough memory'],
    ['0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.', 'claim'],
    [
      "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector. preemption: Insufficient",
      'node affinity',
    ],
  ])('say why the scheduler refuses: %s', (message, why) => {
    expect(diagnose(unscheduled(message))).toMatchObject({
      cause: 'unschedulable',
      summary: expect.stringContaining(why),
    });
  });
});

describe('a lost node', () => {
  const stranded = pod({ ready: false, changed: 400, containers: [{ ready: true }] });
  const deleted = { deletionTimestamp: ago(300), deletionGracePeriodSeconds: 30 };

  it.each<any>([
    ['deleted', stranded, { node: 'deleted' }, 'node-lost'],
    ['silent', stranded, { node: node('Unknown', 400) }, 'node-lost'],
    ['long unready', creating(), { node: node('False', 400, 'PLEG is not healthy') }, 'node-lost'],
    ['briefly unready', creating(), { node: node('False', 30, 'PLEG is not healthy') }, 'unknown'],
    [
      'alive, without a network',
      creating(),
      { node: node('False', 900, 'NetworkPluginNotReady'), events: [event('NetworkNotReady', 'network is not ready')] },
      'sandbox-failed',
    ],
    [
      'back again',
      stranded,
      { node: node('True', 100), events: [event('NodeNotReady', 'Node is not ready', { at: 400 })] },
      'unknown',
    ],
    [
      'not readable, but reported',
      stranded,
      { events: [event('NodeNotReady', 'Node is not ready', { at: 400 })] },
      'node-lost',
    ],
    [
      'under a crash loop that it no longer updates',
      crashing(ended(1, { at: 900 })),
      { node: 'deleted', log: '' },
      'node-lost',
    ],
    [
      'under an init container',
      pod({ init: [{}], containers: [{ state: waiting('PodInitializing') }] }),
      { node: 'deleted' },
      'node-lost',
    ],
    [
      'under a Job',
      pod({ ready: false, changed: 130, spec: { restartPolicy: 'Never' }, containers: [{ ready: true }] }),
      { node: 'deleted' },
      'node-lost',
    ],
    ['under a terminating pod', pod({ metadata: deleted }), { node: node('Unknown', 900) }, 'node-lost'],
    [
      'where only a finalizer is left',
      pod({ metadata: { ...deleted, finalizers: ['a/b'] }, status: { phase: 'Failed' } }),
      { node: 'deleted' },
      'stuck-terminating',
    ],
  ])('%s', (_, subject, seen, cause) => {
    expect(diagnose(subject, seen).cause).toBe(cause);
  });
});

describe('a terminating pod', () => {
  const held = (past: number) =>
    pod({
      containers: [{ state: ended(0) }],
      metadata: { deletionTimestamp: ago(past), finalizers: ['example.com/deregister'] },
    });

  it('is stuck a minute after its grace period, and names its finalizer', () => {
    expect(diagnose(held(59)).stuck).toBe(false);
    expect(diagnose(held(60))).toMatchObject({
      stuck: true,
      summary: expect.stringContaining('example.com/deregister'),
    });
  });

  it('names a webhook that holds it', () => {
    const events = [event('FailedDelete', 'admission webhook "guard.example.com" denied the request')];
    expect(diagnose(held(60), { events }).summary).toContain('guard.example.com');
  });
});

describe('a pod that its node stopped', () => {
  it.each([
    ['Failed', 'Evicted', 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". ', 'evicted'],
    ['Failed', 'Evicted', 'Pod was rejected: The node had condition: [DiskPressure]. ', 'evicted'],
    ['Failed', 'Preempting', 'Preempted in order to admit critical pod', 'evicted'],
    ['Failed', 'Shutdown', 'Node is shutting, evicting pods', 'node-shutdown'],
    ['Succeeded', 'Terminated', 'Pod was terminated in response to imminent node shutdown.', 'node-shutdown'],
    ['Failed', 'OutOfcpu', "Pod was rejected: Node didn't have enough resource: cpu", 'unschedulable'],
    [
      'Failed',
      'SysctlForbidden',
      'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted',
      'security-context',
    ],
    ['Failed', 'UnexpectedAdmissionError', 'Allocate failed', 'unknown'],
  ])('%s %s', (phase, reason, message, cause) => {
    const subject = pod({
      status: { phase, reason, message },
      containers: [{ state: ended(137, { reason: 'ContainerStatusUnknown' }) }],
    });
    expect(diagnose(subject)).toMatchObject({ symptom: 'failed', cause, stuck: true });
  });
});

describe('a Job with no pod', () => {
  const refused = event('FailedCreate', 'Error creating: pods "j-x" is forbidden: exceeded quota: compute', {
    first: 60,
  });
  const diagnosed = (status: any, events: any[]) =>
    diagnoseJob(
      {
        job: controllerSchema.parse({
          metadata: { name: 'j', namespace: 'shop', creationTimestamp: ago(900) },
          status,
        }),
        events,
        notes: [],
      },
      NOW,
    );

  it('is refused its pods', () => {
    expect(diagnosed({}, [refused])).toMatchObject({
      cause: 'job-cannot-create-pods',
      stuck: true,
      command: 'kubectl -n shop describe resourcequotas,limitranges',
    });
  });

  it('has been in trouble only since the refusal, if it had pods before', () => {
    expect(diagnosed({ succeeded: 3 }, [refused])).toMatchObject({ since: NOW - 60_000, stuck: false });
  });

  it('is well in the pause between two tries, even after an earlier refusal', () => {
    expect(diagnosed({ failed: 4 }, [refused, event('SuccessfulCreate', 'Created pod', { at: 10 })])).toBeUndefined();
  });

  it('is unknown without Events', () => {
    expect(diagnosed({}, [])).toMatchObject({ cause: 'unknown', stuck: true });
  });
});
