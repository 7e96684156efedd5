// PagerDuty, Teams and the webhook, through the real queue, on a stepped clock.
import { inspect } from 'node:util';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { createDestinations } from '../../../shared/adapters/destinations.ts';
import { ackIncident } from '../../../shared/engine/operator/controls.ts';
import { outcomeEventOf } from '../../../shared/model/outcome-event.ts';
import { Rig } from '../../support/engine-rig.ts';
import { FakeServices, type Service, SERVICES } from '../../support/fake-services.ts';
import { type Fault, FAULTS } from '../../support/fake-slack.ts';
import { aNotice, HOSTILE_LINES, LEAKS } from '../../support/notices.ts';
import { postOffice, Recipient } from '../delivery/post-office.ts';

const MINUTE = 60_000;

let services: FakeServices;
beforeEach(async () => void (services = await FakeServices.start()));
afterEach(() => services.stop());

function sendingTo(type: Service, more: object = {}, timeout?: number) {
  const wiring = { readSecret: async () => services.secret(type), presentation: {}, clock: Date.now, timeout };
  const [destination] = createDestinations([services.config(type, { env: 'KEY', ...more })], wiring as any);
  return { destination, ...postOffice(destination as any) };
}

const statesAt = (type: Service) =>
  services.accepted[type].map((one) => {
    const word = one.event_action ?? one.detail?.type ?? one.attachments[0].content.body[0].inlines[0].text;
    return /^resolve/i.test(word) ? 'over' : 'stuck';
  });

describe.each(SERVICES)('%s', (type) => {
  it.each<[string, Fault]>([
    ['429', FAULTS['429']],
    ['500', FAULTS['500']],
    ['a cut connection', 'reset'],
    ['a revoked secret', { status: 401 }],
    ['a redirect', { status: 307, headers: { location: '/teams' } }],
  ])('loses nothing to %s, and keeps the order', async (_, fault) => {
    const { post, run, context } = sendingTo(type);
    services.fault = () => fault;
    await post(aNotice('opened', 'web'), aNotice('resolved', 'web'));
    await run(MINUTE);
    expect(services.accepted[type]).toEqual([]);

    services.fault = () => undefined;
    await run(MINUTE);
    expect([statesAt(type), services.invalid]).toEqual([['stuck', 'over'], []]);
    expect(context.log.lines.join()).toContain('cannot be delivered');
    expect(context.log.lines.join()).not.toContain('S3cret');
  });

  it('gives up on silence, and lets no secret into the error', async () => {
    services.fault = () => 'silence';
    const message = { kind: 'notice', notice: aNotice('opened', 'web'), late: false } as const;
    const error = await sendingTo(type, {}, 50)
      .destination.send(message)
      .catch((thrown) => thrown);
    expect(error).toMatchObject({ fault: 'destination', message: expect.stringContaining('did not answer in time') });
    expect(inspect(error, { depth: 10, showHidden: true })).not.toContain('S3cret');
  });

  it('drops a repeat', async () => {
    const { post, run } = sendingTo(type);
    const notice = aNotice('opened', 'web');
    for (let time = 0; time < 2; time++) await post(notice).then(() => run(MINUTE));
    expect(statesAt(type)).toEqual(['stuck']);
  });

  it('takes a hostile log as valid text, and leaks nothing', async () => {
    const { post, run } = sendingTo(type);
    const texts = [...HOSTILE_LINES, '<at>everyone</at> {{DATE(2020-01-01T00:00:00Z)}}', '😀'.repeat(1 << 18)];
    const lines = texts.map((text) => ({ source: 'log', text }) as const);
    await post(aNotice('opened', 'web', { lines, incident: { summary: texts.join(' ') } }));
    await run(MINUTE);

    const body = JSON.stringify(services.accepted[type]);
    expect([statesAt(type), services.invalid]).toEqual([['stuck'], []]);
    expect(body).toContain('db.example:5432');
    expect(Object.values(LEAKS).filter((secret) => body.includes(secret))).toEqual([]);
    // A program is given the text as it is, in a JSON string.
    if (type !== 'webhook') expect(body).not.toMatch(/<[!@a]|@here/);
    if (type === 'teams') expect(body).not.toMatch(/\{\{|"TextBlock"/);
  });
});

it('sends the webhook the outcome event, quiet ones too', async () => {
  const { post, run } = sendingTo('webhook');
  const notice = aNotice('acted', 'web', { quiet: true });
  await post(notice).then(() => run(MINUTE));
  expect(services.accepted.webhook).toEqual([outcomeEventOf(notice)]);
});

describe('a pager', () => {
  it('has one alert for an incident, which no late notice triggers again, and one more for a relapse', async () => {
    const { post, run } = sendingTo('pagerduty');
    const [opened, acted, late, resolved, reopened] = (
      ['opened', 'acted', 'gave-up', 'resolved', 'reopened'] as const
    ).map((type) => aNotice(type, 'web'));
    for (const notice of [opened, acted, resolved, late]) await post(notice).then(() => run(MINUTE));
    expect(services.pagesOf('shop')).toEqual(['trigger', 'resolve']);
    await post(reopened).then(() => run(MINUTE));
    expect(services.alerts.map(({ isOpen }) => isOpen)).toEqual([false, true]);
  });

  it('gets each incident of a storm by itself, so that each can be resolved', async () => {
    const { post, run } = sendingTo('pagerduty');
    const names = Array.from({ length: 30 }, (_, n) => `w${n}`);
    await post(...names.map((name) => aNotice('opened', name, { storm: true })));
    await post(aNotice('resolved', 'w7', { storm: true })).then(() => run(MINUTE));
    expect(services.alerts.filter(({ isOpen }) => isOpen)).toHaveLength(29);
  });

  it.each([false, true])(
    'hears of a degraded service only when it goes down (acknowledged: %s)',
    async (isAcknowledged) => {
      const rig = new Rig([{ name: 'tell', when: { for: '1m' }, then: { action: 'notify' } }]);
      const { post, run } = sendingTo('pagerduty', { impact: ['down'] });
      rig.cluster.workload('Deployment', 'web', 'good', { replicas: 2 });
      const [first, second] = rig.cluster.podsOf('web');
      async function pagesAfter(pod: object, ailment: string) {
        rig.cluster.afflict(pod, ailment);
        await rig.run('5m', 20_000);
        await post(...(await rig.notices())).then(() => run(MINUTE));
        return services.accepted.pagerduty.map(({ event_action }) => event_action);
      }
      expect(await pagesAfter(first, 'crash')).toEqual([]);
      if (isAcknowledged)
        await ackIncident(rig.table, (await rig.incident()).id, 600 * MINUTE, { by: 'a', now: rig.clock() });
      expect(await pagesAfter(second, 'crash')).toEqual(['trigger']);
      expect(await pagesAfter(second, 'good')).toEqual(['trigger']);
      expect(await pagesAfter(first, 'good')).toEqual(['trigger', 'resolve']);
    },
  );
});

it('reaches a hundred destinations with one notice, once each', async () => {
  const all = Array.from({ length: 100 }, (_, n) => new Recipient(`d${n}`));
  const { post, run } = postOffice(...all);
  const notice = aNotice('opened', 'web');
  await post(notice, notice).then(() => run(MINUTE));
  expect(all.map(({ got }) => got.length)).toEqual(Array(100).fill(1));
});
