// Paging and buttons, through a `podmedic run` of their own.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';
import { buttonsOf } from '../../support/block-kit.ts';
import { eventually } from '../../support/cluster/api.ts';
import { Run } from '../../support/cluster/podmedic.ts';
import { testBedFolder } from '../../support/cluster/testbed.ts';
import { FakeServices, SERVICES } from '../../support/fake-services.ts';
import { FakeSlack } from '../../support/fake-slack.ts';
import { ASKING, awaitingApproval, onCall } from '../scenarios/on-call.ts';
import { play, policyFileOf, type Scenario, scenarioTests } from '../scenarios/scenario.ts';

let slack: FakeSlack;
let services: FakeServices;
let run: Run;

const file = () => join(testBedFolder(), 'destinations.yaml');

async function start() {
  const secrets = Object.fromEntries(SERVICES.map((type) => [type, services.secret(type)]));
  const env = { ...secrets, BOT: slack.token, APP: slack.appToken, PODMEDIC_SLACK_API_URL: slack.apiUrl };
  await run.start(['--destinations', file()], env);
  await eventually(() => expect(slack.sockets.clients.size).toBe(1));
}

async function press(user: string, button: string, value: object) {
  const payload = slack.pressOf(user, button, value);
  const response_url = `${payload.response_url}-${payload.actions[0].action_ts}`;
  slack.push({ ...payload, response_url });
  await vi.waitUntil(() => slack.requests.some(({ path }) => response_url.endsWith(path)), {
    timeout: 60_000,
    interval: 5,
  });
}

const SCENARIOS = onCall(() => ({ services, press }));

const KILLED: Scenario = {
  name: 'acts once when it is killed between the press and the write',
  namespace: 'approved-killed',
  policies: [ASKING],
  async run(stage) {
    const { incident } = await awaitingApproval(stage);
    const { value } = await eventually(() => {
      const buttons = slack.posts
        .flatMap(buttonsOf)
        .filter((one) => one.action_id === 'approve' && one.value.includes(incident));
      expect(buttons).not.toEqual([]);
      return buttons[0];
    });
    await press('UADA', 'approve', JSON.parse(value));
    await run.stop('SIGKILL');
    await start();
    await stage.incident('Deployment/web', { resolution: 'recovered' });
    expect(stage.ns.writes().filter(({ verb, status }) => verb === 'delete' && status === 200)).toHaveLength(1);
  },
};

/** Call it at the top of a test file. It returns the tests that may run side by side, and the one that must follow. */
export function onCallTests() {
  beforeAll(async () => {
    [slack, services] = await Promise.all([FakeSlack.start(), FakeServices.start()]);
    const destinations = [
      { name: 'ops', type: 'slack', env: 'BOT', channel: '#ops' },
      ...SERVICES.map((type) => services.config(type, { env: type, ...(type === 'pagerduty' && { impact: 'down' }) })),
    ];
    await writeFile(file(), stringify({ destinations, slackButtons: { users: ['UADA', 'UBOB'], env: 'APP' } }));
    run = await Run.install('on-call', policyFileOf([...SCENARIOS, KILLED]));
    await start();
  });
  afterAll(() => Promise.all([run?.stop('SIGKILL'), slack?.stop(), services?.stop()]));

  return {
    sideBySide: () => scenarioTests(SCENARIOS, () => run),
    afterwards: () =>
      it(KILLED.name, async () => {
        await play(KILLED, run, expect);
        expect([await run.stop(), slack.invalid]).toEqual([0, []]);
        expect(run.log).not.toMatch(/S3cret|Warning| ERROR /);
      }),
  };
}
