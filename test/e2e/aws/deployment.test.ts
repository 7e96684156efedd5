// testbed: --two-nodes
// What ships, deployed from its own template, with every part running.
import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { CLUSTER } from '../../support/aws/eks.ts';
import { type Harness, startHarness } from '../../support/aws/harness.ts';
import { reserveSecondNode } from '../../support/cluster/second-node.ts';
import { CURES } from '../scenarios/index.ts';
import { LIMITS, policiesOf, scenarioTests } from '../scenarios/scenario.ts';
import { controlTests, PAUSED_POLICY } from './controls.ts';
import { permissionTests } from './permissions.ts';
import { PIPELINE_POLICIES, pipelineTests } from './pipeline.ts';
import { EDITED_POLICY, policyTests } from './policies.ts';

let harness: Harness;
let failed = false;

beforeAll(async () => {
  await reserveSecondNode();
  const policies = [EDITED_POLICY, PAUSED_POLICY, ...PIPELINE_POLICIES, ...policiesOf(CURES)];
  harness = await startHarness({
    config: { clusters: [CLUSTER], actions: ACTIONS, exporter: { env: { PODMEDIC_PATIENCE: '2s' } } },
    policies: { version: 1, mode: 'enforce', limits: LIMITS, policies },
  });
});
afterEach(({ task }) => void (failed ||= task.result?.state === 'fail'));
afterAll(() => harness?.stop({ showProblems: failed }));

describe.concurrent('through the functions, podmedic', () => {
  scenarioTests(CURES, () => ({
    table: harness.table,
    cli: (args) => harness.cli('Operator', args),
    sweep: () => harness.stack.functionOf('sweep').invoke({ sweep: 'now' }),
  }));
  pipelineTests(() => harness);
  policyTests(() => harness);
  controlTests(() => harness);
});

describe('in all of that, podmedic', () => permissionTests(() => harness));
