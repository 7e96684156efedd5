// The second node of `with-cluster --two-nodes`.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { call } from './api.ts';
import { ROOT } from './testbed.ts';

const NAME = 'second';
const RESERVED = { key: 'testbed/second', effect: 'NoSchedule' };
const tolerations = [{ key: RESERVED.key, operator: 'Exists' }];

/** Keeps every pod off it that does not ask for it, so that one scenario can break it beside the others. */
export const reserveSecondNode = () => call('PATCH', `/api/v1/nodes/${NAME}`, { spec: { taints: [RESERVED] } });

/** For a pod's spec. */
export const ON_SECOND = { tolerations, nodeSelector: { 'kubernetes.io/hostname': NAME } };
const preference = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [NAME] }] };
export const PREFERS_SECOND = {
  tolerations,
  affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
};

export const spoil = (what: 'cni' | 'registry' | 'disk', state: 'on' | 'off') =>
  promisify(execFile)(join(ROOT, 'test/testbed/spoil'), [what, state]);

export async function isSecondQuarantined(): Promise<boolean> {
  const { spec } = await call('GET', `/api/v1/nodes/${NAME}`);
  return (spec.taints ?? []).some(({ key }) => key === 'podmedic/quarantine');
}
