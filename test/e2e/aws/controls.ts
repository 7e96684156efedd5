// The operator's commands, with no more rights than the stack's managed policies give.
import { expect, it } from 'vitest';
import type { Harness } from '../../support/aws/harness.ts';
import { eventually } from '../../support/cluster/api.ts';
import { deployment, pulling } from '../../support/cluster/manifests.ts';
import { incidentIn, namespaceWith, SUCCESS } from './helpers.ts';

export const PAUSED_POLICY = {
  name: 'paused',
  match: { namespaces: ['paused'] },
  when: { symptom: 'image-pull', for: '1s' },
  then: { action: 'delete-pod' },
};

export const DRILL_POLICY = {
  name: 'drill',
  match: { namespaces: ['podmedic-drill-*'] },
  when: { for: '10m' },
  then: { action: 'notify' },
};

export function controlTests(harness: () => Harness) {
  it('passes `doctor --drill`, whose workloads need not wait as long as the policy says', async () => {
    const { code, stdout, stderr } = await harness().cli('Admin', ['doctor', '--drill', '--yes', '-o', 'json']);
    expect(code, stdout + stderr).toBe(0);
    const links = ['pod', 'exporter', 'function', 'policy', 'evidence', 'notice'];
    expect(JSON.parse(stdout).checks.map(({ id }) => id)).toEqual([...links, ...links]);
    expect(stderr).toContain('Deleted the namespace');
  });

  it('waits from `pause` to `resume`, and tries once more after `retry`', async () => {
    const operate = async (...args: string[]) => expect(await harness().cli('Operator', args)).toMatchObject(SUCCESS);
    const incident = (shape: object) =>
      eventually(async () => {
        const found = await incidentIn(harness(), 'paused');
        expect(found).toMatchObject(shape);
        return found;
      });

    await operate('pause', '-n', 'paused');
    const ns = await namespaceWith('paused', deployment('web', pulling()));
    const { id } = await incident({ held: { code: 'paused' } });
    await operate('incidents', 'ack', id, '--for', '1h');
    expect(ns.writes()).toEqual([]);

    await operate('resume', '-n', 'paused');
    await incident({ status: 'gave-up', attempts: [{ action: 'delete-pod' }] });
    await operate('incidents', 'retry', id);
    await incident({ status: 'gave-up', attempts: [{}, {}] });
    expect(ns.writes()).toMatchObject([{ verb: 'delete' }, { verb: 'delete' }]);
    expect(await harness().cli('Viewer', ['report'])).toMatchObject({
      ...SUCCESS,
      stdout: expect.stringContaining('paused'),
    });
  });
}
