// testbed: --two-nodes
// What ships, deployed from its own template, with every part running.
import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { CLUSTER } from '../../support/aws/eks.ts';
import { type Harness, startHarness } from '../../support/aws/harness.ts';
import { reserveSecondNode } from '../../support/cluster/second-node.ts';
import { FakeServices } from '../../support/fake-services.ts';
import { CURES } from '../scenarios/index.ts';
import { type Desk, onCall } from '../scenarios/on-call.ts';
import { LIMITS, policiesOf, scenarioTests } from '../scenarios/scenario.ts';
import { controlTests, DRILL_POLICY, PAUSED_POLICY } from './controls.ts';
import { deskConfig, openDesk } from './desk.ts';
import { permissionTests } from './permissions.ts';
import { PIPELINE_POLICIES, pipelineTests } from './pipeline.ts';
import { EDITED_POLICY, policyTests } from './policies.ts';

let harness: Harness;
let services: FakeServices;
let desk: Desk;
let failed = false;

const SCENARIOS = [...CURES, ...onCall(() => desk)];

beforeAll(async () => {
  await reserveSecondNode();
  services = await FakeServices.start();
  const policies = [EDITED_POLICY, DRILL_POLICY, PAUSED_POLICY, ...PIPELINE_POLICIES, ...policiesOf(SCENARIOS)];
  harness = await startHarness({
    config: {
      clusters: [CLUSTER],
      actions: ACTIONS,
      admissionPolicy: true,
      exporter: { env: { PODMEDIC_PATIENCE: '2s' } },
      ...deskConfig(services),
    },
    policies: { version: 1, mode: 'enforce', limits: LIMITS, policies },
  });
  desk = await openDesk(harness, services);
});
afterEach(({ task }) => void (failed ||= task.result?.state === 'fail'));
afterAll(() => services?.stop());
afterAll(() => harness?.stop({ showProblems: failed }));

describe.concurrent('through the functions, podmedic', () => {
  scenarioTests(SCENARIOS, () => ({
    table: harness.table,
    cli: (args) => harness.cli('Operator', args),
    sweep: () => harness.stack.functionOf('sweep').invoke({ sweep: 'now' }),
  }));
  pipelineTests(() => harness);
  policyTests(() => harness);
  controlTests(() => harness);
});

describe('in all of that, podmedic', () => permissionTests(() => harness));
