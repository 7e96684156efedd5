import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { auditedWrites } from '../support/cluster/audit.ts';
import { ROOT } from '../support/cluster/testbed.ts';

it('the live part of `npm start` explains and treats the shop, and does what it says it does', async () => {
  const options = { cwd: ROOT, env: { ...process.env, NO_COLOR: '1' } };
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'test/demo/live.ts'], options);

  expect(stdout).toMatch(/config-missing +Job\/invoices in shop/);
  expect(stdout).toMatch(/Pod\/toolbox +held .*\[bare-pod\]/);
  expect(stdout).not.toContain('not-a-real-password');
  const changes = auditedWrites().filter(({ resource, status }) => resource !== 'events' && status < 300);
  expect([...new Set(changes.map(({ what }) => what.replace(/-.*/, '')))].sort()).toEqual([
    'delete pods/cart',
    'delete pods/checkout',
    'patch deployments/search',
    'patch deployments/storefront',
    'patch jobs/invoices',
    'patch pods/invoices',
  ]);
  expect(changes.filter(({ verb }) => verb === 'delete')).toHaveLength(2);
});
