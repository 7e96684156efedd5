// testbed: --oldest
// The two policies that podmedic is first installed for, on the oldest Kubernetes that it supports.
import { expect, it } from 'vitest';
import { call } from '../../support/cluster/api.ts';
import { underOneRun } from '../run/shared-run.ts';
import { STUCK_JOBS } from '../scenarios/jobs.ts';
import { REMOVAL } from '../scenarios/removal.ts';

it('is on Kubernetes 1.30', async () => {
  expect((await call('GET', '/version')).gitVersion).toMatch(/^v1\.30\./);
  expect((await call('GET', '/api/v1/nodes/localhost')).status.nodeInfo.kubeletVersion).toMatch(/^v1\.30\./);
});

underOneRun([REMOVAL[0], ...STUCK_JOBS]);
