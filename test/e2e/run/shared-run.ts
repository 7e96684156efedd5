import { afterAll, beforeAll, expect, it } from 'vitest';
import { admissionPolicy } from '../../../shared/deploy/admission-policy.ts';
import { toYaml } from '../../../shared/deploy/objects.ts';
import { kubectl } from '../../support/cluster/api.ts';
import { Run } from '../../support/cluster/podmedic.ts';
import { policyFileOf, type Scenario, scenarioTests } from '../scenarios/scenario.ts';

/** Plays the scenarios side by side, under one `podmedic run`, which the admission policy confines to their actions. */
export function underOneRun(scenarios: readonly Scenario[], testsBeside = () => {}): () => Run {
  let run: Run;
  beforeAll(async () => {
    run = await Run.install('podmedic', policyFileOf(scenarios));
    const actions = scenarios.flatMap(({ policies }) =>
      policies.flatMap(({ then }) => [then].flat().map(({ action }: any) => action)),
    );
    const subject = { kind: 'ServiceAccount', name: 'podmedic', namespace: 'default' } as const;
    await kubectl(
      ['create', '-f', '-'],
      toYaml(admissionPolicy('podmedic', {}, { subject, ownNamespace: 'podmedic', actions })),
    );
    await run.start();
  });
  afterAll(() => run?.stop('SIGKILL'));

  scenarioTests(scenarios, () => run);
  testsBeside();

  it('has logged no error on the way, and ends cleanly on SIGTERM', async () => {
    expect(run.log.split('\n').filter((line) => /^\S+ ERROR /.test(line))).toEqual([]);
    expect(await run.stop()).toBe(0);
  });
  return () => run;
}
