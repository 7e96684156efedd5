import { describe, expect, it } from 'vitest';
import { howToReplace } from '../../../shared/diagnosis/node-replacement.ts';
import { isInForce } from '../../../shared/model/incident.ts';
import { refOf } from '../../../shared/model/kubernetes/meta.ts';
import { isQuarantined } from '../../../shared/model/quarantine.ts';
import { policySet, START, timestamp } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import { BAD_NODE, badNode, quarantine } from '../guards/cases.ts';
async function withBadNodes(step: object = {}, ...names: string[]) {
  const rig = new Rig([{ name: 'bad-node', ...BAD_NODE, then: { ...quarantine, ...step } }], {
    limits: { stormThreshold: 1 },
  });
  for (const name of names.length > 0 ? names : ['node-2']) await badNode(name)(rig.cluster, rig);
  return rig;
}
const tainted = ({ cluster }: Rig) =>
  cluster
    .all('Node')
    .filter(isQuarantined)
    .map(({ metadata }) => metadata.name);
const ofNode = async (rig: Rig) => (await rig.incidents()).find(({ workload }) => workload === 'Node/node-2');

describe('quarantine-node', () => {
  it('taints the node, then replaces its stuck pods and no other, and says how to have it replaced', async () => {
    const rig = await withBadNodes();
    const node = rig.cluster.all('Node')[1];
    rig.cluster.edit(node, {
      metadata: { finalizers: ['karpenter.sh/termination'] },
      spec: { taints: [{ key: 'own', effect: 'PreferNoSchedule' }] },
    });
    const old = rig.cluster.pod('old', 'good', {
      nodeName: 'node-2',
      metadata: { creationTimestamp: timestamp(START - 9000) },
    });
    const bare = rig.cluster.pod('bare', 'good', { nodeName: 'node-2' });
    await rig.run('10m');

    expect(rig.writes().map((write) => write.replace(/[ab]-on-.*/, 'stuck'))).toEqual([
      'patch node-2',
      'delete stuck',
      'delete stuck',
    ]);
    expect(node.spec.taints.map(({ key }) => key)).toEqual(['own', 'podmedic/quarantine']);
    expect(rig.cluster.all('Pod').filter(({ spec }) => spec.nodeName === 'node-2')).toEqual([old, bare]);
    expect(await ofNode(rig)).toMatchObject({
      namespace: '',
      advice: expect.stringContaining('kubectl delete node node-2'),
    });
  });

  it('ends by itself, also when podmedic was down at the time and the policy has gone', async () => {
    const rig = await withBadNodes({ lasts: '1h' });
    await rig.run('30m');
    expect([tainted(rig), (await ofNode(rig)).resolution]).toEqual([['node-2'], 'contained']);
    rig.policies = policySet([{ name: 'other', then: { action: 'notify' } }]);
    rig.idle('3h');
    await rig.run('10s');
    expect([tainted(rig), (await ofNode(rig)).attempts.filter(isInForce)]).toEqual([[], []]);
  });

  it('does not taint a node again that a person has freed by hand', async () => {
    const rig = await withBadNodes();
    await rig.run('10m');
    rig.cluster.edit(rig.cluster.all('Node')[1], { spec: { taints: [] } });
    for (const app of ['c', 'd'])
      rig.cluster.workload('Deployment', app, 'good', { pod: { labels: { prefers: 'node-2' } } });
    await rig.run('20m');
    expect([tainted(rig), (await ofNode(rig)).held.code]).toEqual([[], 'undone']);
  });

  it('takes one of two bad nodes, though both are looked at in the same moment', async () => {
    const rig = await withBadNodes({}, 'node-2', 'node-3');
    rig.idle('2m');
    await Promise.all(rig.cluster.all('Node').map((node) => rig.engine.pass(refOf(node))));
    expect(tainted(rig)).toHaveLength(1);
    await rig.run('30m');
    expect(tainted(rig)).toHaveLength(1);
  });

  it('takes no node for programs that crash by themselves, nor where every node fails', async () => {
    const rig = new Rig([{ name: 'any', when: { for: '30s' }, then: quarantine }]);
    rig.cluster.node('node-2');
    for (const app of ['a', 'b', 'c']) rig.cluster.workload('Deployment', app, 'crash');
    rig.cluster.workload('Deployment', 'well', 'good', { pod: { labels: { prefers: 'node-2' } } });
    await rig.run('10m');
    for (const prefers of ['node-1', 'node-2']) {
      rig.cluster.badNodes.set(prefers, rig.cluster.now);
      for (const app of ['x', 'y'])
        rig.cluster.workload('Deployment', app + prefers, 'good', { pod: { labels: { prefers } } });
    }
    await rig.run('10m');
    expect(rig.writes()).toEqual([]);
  });

  it('only says so in dry-run', async () => {
    const rig = await withBadNodes();
    rig.policies = { ...rig.policies, mode: 'dry-run' };
    await rig.run('5m');
    expect([rig.writes(), (await ofNode(rig)).wouldDo]).toEqual([[], 'quarantine Node/node-2 for 2h']);
  });
});

it.each([
  [{ providerID: 'aws:///eu-west-1a/i-0123456789abcdef0' }, '--instance-id i-0123456789abcdef0 '],
  [{ providerID: 'aws:///x/i-01234567; rm -rf /' }, 'and then remove its machine'],
])('says how to replace a node with %j', (spec, words) => {
  expect(howToReplace({ metadata: { name: 'n', namespace: '', uid: '' }, spec })).toContain(words);
});
