import fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { MAX_ENDED } from '../../exporter/backlog.ts';
import { heartbeatEvent } from '../../exporter/events.ts';
import { Publisher } from '../../exporter/publisher.ts';
import { CHANGES, type StatusChange } from '../../shared/model/exporter-event.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import { recordingLog } from '../support/kubernetes/watching.ts';
import { LONG_FORM } from '../support/long-form.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] }));
afterEach(() => void vi.useRealTimers());
const pass = (duration: number) => vi.advanceTimersByTimeAsync(duration);

function setup() {
  const bus = {
    down: false,
    latency: 20,
    entryFault: (() => undefined) as (detail: any) => 'passing' | 'lasting' | undefined,
    calls: [] as number[],
    accepted: [] as any[],
  };
  const log = recordingLog();
  const publisher = new Publisher({
    cluster: 'prod',
    log,
    async put(events) {
      bus.calls.push(events.length);
      await new Promise((resolve) => setTimeout(resolve, bus.latency));
      if (bus.down) throw new Error('connect ECONNREFUSED');
      return events.flatMap((event) => {
        const fault = bus.entryFault(event.detail);
        if (!fault) bus.accepted.push(event.detail);
        return fault ? [{ event, reason: fault, lasting: fault === 'lasting' }] : [];
      });
    },
  });
  const report = (name: string, change: StatusChange = 'troubled', restarts = 1) =>
    publisher.report({
      hint: { kind: 'Pod', namespace: 'shop', name, uid: name },
      change,
      trouble: { symptom: 'crash-loop', container: 'app', restarts, since: 0, waiting: false },
    });
  const sent = () => bus.accepted.map(({ change, name, restarts }) => `${change} ${name} ${restarts}`);
  return { bus, log, publisher, report, sent };
}

it('sends in batches of ten, and a lone report within a moment', async () => {
  const { bus, report } = setup();
  for (let pod = 0; pod < 25; pod++) report(`web-${pod}`);
  await pass(100);
  report('late');
  await pass(100);
  expect(bus.calls).toEqual([10, 10, 5, 1]);
});

it('rides out five minutes without EventBridge: merged by object, gently, and with few warnings', async () => {
  const { bus, log, publisher, report, sent } = setup();
  bus.down = true;
  report('ends');
  for (let second = 1; second <= 300; second++) {
    report('loops', second === 1 ? 'troubled' : 'changed', second);
    if (second === 100) report('ends', 'gone');
    await pass(SECOND);
  }
  expect(publisher.status.queued).toBeLessThanOrEqual(3);
  expect(bus.calls.length).toBeLessThan(70);
  expect(log.lines.length).toBeLessThanOrEqual(5);

  bus.down = false;
  await pass(11 * SECOND);
  expect(sent()).toEqual(['troubled loops 300', 'gone ends 1']);
  expect(publisher.status).toMatchObject({ queued: 0, dropped: 0, problem: undefined });
});

it('stays bounded while pods come and go, and never drops trouble', async () => {
  const { bus, publisher, report, sent } = setup();
  bus.down = true;
  report('stuck');
  await pass(SECOND);
  for (let pod = 0; pod < MAX_ENDED + 500; pod++) {
    report(`job-${pod}`);
    report(`job-${pod}`, 'gone');
  }
  expect(publisher.status.queued).toBeLessThan(MAX_ENDED + 20);
  expect(publisher.status.dropped).toBeGreaterThan(480);
  bus.down = false;
  await pass(3 * SECOND);
  expect(sent().slice(0, 10)).toContain('troubled stuck 1');
});

it('resends only the entries that may pass, and drops one that cannot', async () => {
  const { bus, log, publisher, report, sent } = setup();
  bus.entryFault = ({ name }) =>
    name === 'bad' ? 'lasting' : name === 'unlucky' && bus.calls.length < 4 ? 'passing' : undefined;
  for (const name of ['bad', 'unlucky', 'fine']) report(name);
  await pass(MINUTE);
  expect(sent()).toEqual(['troubled fine 1', 'troubled unlucky 1']);
  expect(bus.calls).toEqual([3, 1, 1, 1]);
  expect(publisher.status).toMatchObject({ queued: 0, dropped: 1, sent: 2 });
  expect(log.lines[0]).toContain('error: EventBridge refuses events');
});

it('keeps trying the first heartbeat, and says why it fails', async () => {
  const { bus, publisher } = setup();
  bus.down = true;
  publisher.heartbeat(heartbeatEvent('prod', { namespace: 'podmedic', name: 'exporter', troubled: 0, queued: 0 }));
  await pass(5 * SECOND);
  expect(publisher.status).toMatchObject({ heartbeatAt: undefined, problem: 'connect ECONNREFUSED' });
  bus.down = false;
  await pass(11 * SECOND);
  expect(publisher.status.heartbeatAt).toBeDefined();
  expect(bus.accepted).toHaveLength(1);
});

it('on closing, tries at once in spite of its back-off', async () => {
  const { bus, publisher, report, sent } = setup();
  bus.down = true;
  report('web');
  await pass(MINUTE);
  bus.down = false;
  const unsent = publisher.close(20 * SECOND);
  await pass(50);
  expect(sent()).toEqual(['troubled web 1']);
  expect(await unsent).toBe(0);
});

it('on closing, gives up at the limit', async () => {
  const { bus, publisher, report } = setup();
  bus.down = true;
  report('web');
  const unsent = publisher.close(20 * SECOND);
  await pass(21 * SECOND);
  expect(await unsent).toBe(1);
  expect(vi.getTimerCount()).toBe(0);
});

it("ends with each object's last report, in order and none twice, whatever fails on the way", async () => {
  const step = fc.record({
    pod: fc.nat(14),
    change: fc.constantFrom(...CHANGES),
    wait: fc.constantFrom(0, 0, 0, 30, 700),
    latency: fc.constantFrom(1, 20, 900),
    fault: fc.constantFrom('none', 'none', 'down', 'entries'),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps) => {
      const { bus, report } = setup();
      const last = new Map<string, number>();
      for (const [serial, { pod, change, wait, latency, fault }] of steps.entries()) {
        Object.assign(bus, { latency, down: fault === 'down' });
        bus.entryFault = ({ restarts }) => (fault === 'entries' && restarts % 2 ? 'passing' : undefined);
        report(`web-${pod}`, change, serial);
        last.set(`web-${pod}`, serial);
        if (wait > 0) await pass(wait);
      }
      Object.assign(bus, { down: false, entryFault: () => undefined });
      await pass(MINUTE);
      for (const [name, serial] of last) {
        const serials = bus.accepted.filter((detail) => detail.name === name).map(({ restarts }) => restarts);
        expect(serials).toEqual([...new Set(serials)].sort((a, b) => a - b));
        expect(serials.at(-1)).toBe(serial);
      }
    }),
    { seed: 5, numRuns: LONG_FORM ? 5000 : 40 },
  );
});
