import { describe, expect, it } from 'vitest';
import { RoundReader } from '../../../shared/engine/read/round.ts';
import { WorkloadState } from '../../../shared/engine/state/workload-state.ts';
import { restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

function freeze(value: unknown) {
  if (typeof value !== 'object' || value === null) return;
  Object.values(Object.freeze(value)).forEach(freeze);
}

describe('reading a workload', () => {
  it('changes nothing, and returns what is worth remembering', async () => {
    const rig = new Rig([restartPolicy()]);
    rig.cluster.workload('Deployment', 'web', 'no-database', { replicas: 35 });
    while (rig.writes().length === 0) await rig.run('5s');
    rig.idle('11m');

    const state = await WorkloadState.load(rig.table, 'test', (await rig.incident()).scope);
    const attempt = state.incidents[0].attempts[0];
    // As it is stored when the worker dies before the replacement appears.
    Object.assign(attempt.replacement, { uid: undefined });
    freeze(state);
    const { memory } = await new RoundReader(rig.options()).read(state);

    // All but the replacement, which has not crashed yet.
    expect(Object.keys(memory.troubledSince)).toHaveLength(34);
    expect(memory.causes).toMatchObject([{ cause: 'dependency-unreachable' }]);
    expect(memory.causes).not.toEqual(state.workload.causes);
    expect(memory.rota).toBeDefined();
    expect(memory.replacements.get(attempt)).toEqual(expect.any(String));
  });
});
