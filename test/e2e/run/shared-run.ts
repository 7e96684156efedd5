import { afterAll, beforeAll, expect, it } from 'vitest';
import { Run } from '../../support/cluster/podmedic.ts';
import { policyFileOf, type Scenario, scenarioTests } from '../scenarios/scenario.ts';

/** Plays the scenarios side by side, under one `podmedic run`. */
export function underOneRun(scenarios: readonly Scenario[], testsBeside = () => {}): () => Run {
  let run: Run;
  beforeAll(async () => {
    run = await Run.install('podmedic', policyFileOf(scenarios));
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
