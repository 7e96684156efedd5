// `podmedic fix`, as a person uses it.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { it } from 'vitest';
import { eventually } from '../../support/cluster/api.ts';
import { deployment, restartsOf } from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { BIN, environment, podmedic } from '../../support/cluster/podmedic.ts';
import { ARGO_CD, memoryLimitOf, needsMemory, writesToTmp } from '../scenarios/ailments.ts';

async function stuck(namespace: string, workload: any) {
  const ns = new Namespace(namespace);
  await ns.open();
  const [made] = await ns.create(workload);
  const args = ['fix', `${made.kind}/${made.metadata.name}`, '-n', namespace, '--settle', '5s'];
  const fix = (...flags: string[]) => podmedic([...args, ...flags]);
  return { ns, made, args, fix };
}

const crashed = (ns: Namespace) =>
  eventually(async () => assert(restartsOf((await ns.pods())[0]) > 0, 'no restart yet'));

/** `script` gives it a terminal. */
async function answering(args: string[], answer: string) {
  const child = spawn('script', ['-qec', [process.execPath, BIN, ...args].join(' '), '/dev/null'], {
    env: environment({ NO_COLOR: '1' }),
  });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    screen += text;
    if (text.includes('[y/N]')) child.stdin.write(`${answer}\n`);
  });
  const [code] = await once(child, 'close');
  return { code, screen };
}

export function fixCommandTests() {
  it.concurrent('fix changes nothing until a person says yes, and then cures', async ({ expect }) => {
    const { ns, args, fix } = await stuck('fix-asked', deployment('web', needsMemory()));
    await crashed(ns);
    const patch = JSON.parse((await fix('-o', 'patch')).stdout);
    expect(memoryLimitOf(patch)).toBe('64Mi');
    expect(await fix()).toMatchObject({ code: 2, stderr: expect.stringContaining('add --yes') });
    expect(await answering(args, '')).toMatchObject({
      code: 1,
      screen: expect.stringContaining('+ containers[app].resources.limits.memory: 64Mi'),
    });
    expect((await ns.get('Deployment', 'web')).metadata.generation).toBe(1);

    const { code, screen } = await answering(args, 'y');
    expect([code, screen]).toEqual([0, expect.stringContaining('Put this in its manifest')]);
    await ns.readyPods(1);
    const shown = await podmedic(/podmedic (incidents show .*?)\r/.exec(screen)[1].split(' '));
    expect(shown.stdout).toContain('OOMKilled');
    await ns.close();
  });

  it.concurrent('fix puts back what did not help, and exits 1', async ({ expect }) => {
    const { ns, made, fix } = await stuck('fix-in-vain', deployment('web', needsMemory(200)));
    await crashed(ns);
    expect(await fix('--yes', '--max-memory', '64Mi')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Not cured'),
    });
    expect((await ns.get('Deployment', 'web')).spec.template).toEqual(made.spec.template);
    await ns.close();
  });

  it.concurrent('fix leaves alone what Git owns, and hands over the patch', async ({ expect }) => {
    const { ns, fix } = await stuck('fix-in-git', deployment('web', writesToTmp(), {}, ARGO_CD));
    await crashed(ns);
    await eventually(async () =>
      expect(await fix('--yes')).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('"emptyDir"'),
        stderr: expect.stringContaining('(gitops)'),
      }),
    );
    expect((await ns.get('Deployment', 'web')).metadata.generation).toBe(1);
    await ns.close();
  });
}
