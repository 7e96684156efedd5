import { describe, expect, it } from 'vitest';
import { memoryEdit } from '../../../shared/diagnosis/edits.ts';
import { fitToTemplate } from '../../../shared/diagnosis/template-fix.ts';

const metadata = { name: 'web', namespace: 'shop', uid: '' };
const owner = (container: object) => ({
  metadata,
  spec: { template: { spec: { containers: [{ name: 'app', ...container }] } } },
});
const pod = (container: object) => ({ metadata, spec: { containers: [{ name: 'app', ...container }] } });
const guaranteed = memoryEdit('app', { list: 'containers', from: '64Mi', to: 2 ** 27, withRequest: true });
const resourcesIn = ({ spec }: any) => spec.containers[0].resources;

describe('a fix for a template', () => {
  it('raises a request only if the template states one, as the next deploy would otherwise be refused', () => {
    const limits = { memory: '64Mi' };
    expect(resourcesIn(fitToTemplate(guaranteed, pod({}), owner({ resources: { limits } })))).toEqual({
      limits: { memory: '128Mi' },
    });
    expect(
      resourcesIn(fitToTemplate(guaranteed, pod({}), owner({ resources: { limits, requests: limits } }))).requests,
    ).toEqual({ memory: '128Mi' });
  });

  it('is none for a container that a webhook has added, or a probe that a mesh has rewritten', () => {
    expect(fitToTemplate({ ...guaranteed, container: 'proxy' }, pod({}), owner({}))).toBeUndefined();
    const edit = { name: 'startup-time', summary: '', container: 'app', spec: {} } as const;
    const asking = (port: number) => ({ livenessProbe: { httpGet: { port } } });
    expect(fitToTemplate(edit, pod(asking(15020)), owner(asking(80)))).toBeUndefined();
    expect(fitToTemplate(edit, pod(asking(80)), owner(asking(80)))).toBe(edit);
  });
});
