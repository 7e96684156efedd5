import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { ROOT } from '../support/cluster/testbed.ts';

it('`npm start` falls back to the replay where the test bed cannot run, and says so', async () => {
  // With nothing on PATH, not even the test bed's own check can start.
  const options = { cwd: ROOT, env: { PATH: '/nonexistent', KUBECONFIG: '/nonexistent', NO_COLOR: '1' } };
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'test/demo/start.ts'], options);
  expect(stdout).toMatch(/^This is a REPLAY, since the throwaway cluster cannot run here: \S/);
  expect(stdout).toMatch(/config-missing +Job\/invoices in shop/);
  expect(stdout).toMatch(/Deployment\/checkout +gave-up/);
  expect(stdout).toContain('$ podmedic incidents show ');
  expect(stdout).not.toContain('not-a-real-password');
});
