// testbed: --two-nodes
import { beforeAll, it } from 'vitest';
import { eventually } from '../../support/cluster/api.ts';
import { auditedWrites } from '../../support/cluster/audit.ts';
import { deployment, running, SERVE } from '../../support/cluster/manifests.ts';
import { PREFERS_SECOND, reserveSecondNode, spoil } from '../../support/cluster/second-node.ts';
import { crashAtEachWrite } from '../faults/crashes.ts';
import { Ward } from '../faults/ward.ts';

beforeAll(reserveSecondNode);

it('taints a node once and frees it in time, though killed at each write', { timeout: 1_800_000 }, async (test) => {
  const then = { action: 'quarantine-node', lasts: '100s' };
  const ward = await Ward.open('killed-quarantine', test, {
    first: [{ name: 'node', when: { remedy: 'other-node', for: '2s' }, then }],
  });
  await ward.ns.create(deployment('witness', running(SERVE)));
  await ward.ns.readyPods(1);
  await spoil('cni', 'on');
  await ward.ns.create(...['cart', 'search'].map((name) => deployment(name, running(SERVE, {}, PREFERS_SECOND))));
  const isOver = async () => {
    const ofNode = (await ward.incidents()).filter(({ workload }) => workload === 'Node/second');
    test.expect(ofNode).toMatchObject([{ attempts: [{ undoneAt: test.expect.any(String) }, { state: 'moot' }] }]);
  };
  // The quarantine lasts 100 s, and `run` starts eight times.
  await crashAtEachWrite(ward, () => eventually(isOver, 900_000));
  await ward.ns.readyPods(3);
  const taints = auditedWrites().filter(
    ({ resource, status, body }) => resource === 'nodes' && status < 300 && body.spec,
  );
  test.expect(taints.map(({ body }) => body.spec.taints.length)).toEqual([2, 1]);
  test.expect([ward.changes().length, ward.withoutEvidence]).toEqual([2, []]);
});
