// test/run.ts calls installPackages() and passes its folder as PODMEDIC_INSTALLED.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { codeBlocks } from '../../support/code-blocks.ts';
import { crashLoopIn, deletePolicy, ROOT, run, scratch } from '../deploy/support.ts';
import { SOURCES } from './install.ts';

/** The docs' own sample. */
const [APP] = codeBlocks('docs/deploy.md', 'ts');

describe.concurrent.for(SOURCES)('installed from a %s', (source) => {
  const folder = (name: string) => {
    if (!process.env.PODMEDIC_INSTALLED) throw new Error('nothing is installed: run these tests with "npm test"');
    return join(process.env.PODMEDIC_INSTALLED, source, name);
  };
  const bin = (name: string) => join(folder('cli'), 'node_modules/.bin', name);

  it('brings no other package, no sources and no tests, and has both bins', async ({ expect }) => {
    const modules = join(folder('cli'), 'node_modules');
    expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['podmedic']);
    const entries = readdirSync(join(modules, 'podmedic'));
    expect(entries).toEqual(expect.arrayContaining(['LICENSE', 'SECURITY.md', 'dist', 'docs', 'examples', 'schemas']));
    expect(entries.filter((name) => ['test', 'shared', 'node_modules'].includes(name))).toEqual([]);
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    for (const name of ['podmedic', 'kubectl-podmedic'])
      expect((await run(bin(name), ['--version'])).stdout.trim()).toBe(version);
  });

  it('finds its exporter for `manifests`', async ({ expect }) => {
    const cwd = scratch({ 'podmedic.config.yaml': '{clusters: [a], identity: pod-identity, region: eu-west-1}' });
    expect((await run(bin('podmedic'), ['manifests'], { cwd })).stdout).toContain('exporter.mjs.gz.00: H4sI');
  });

  it('remediates with `podmedic run`', async ({ expect, onTestFinished }) => {
    const namespace = `package-${source}`;
    const cwd = scratch({ 'policies.yaml': deletePolicy(namespace) });
    const { firstPod, pods } = await crashLoopIn(namespace);
    const child = spawn(bin('podmedic'), ['run', '--policies', 'policies.yaml', '--enforce', '--state', 'state'], {
      cwd,
      env: { PATH: process.env.PATH, KUBECONFIG: process.env.KUBECONFIG },
      stdio: 'ignore',
    });
    const ended = once(child, 'exit');
    onTestFinished(async () => {
      child.kill();
      await ended;
    });

    await expect.poll(pods, { timeout: 180_000, interval: 1000 }).not.toContain(firstPod);
    const listed = await run(bin('podmedic'), ['incidents', 'list', '--state', 'state', '-o', 'json'], { cwd });
    expect(JSON.parse(listed.stdout).incidents).toMatchObject([{ namespace, workload: 'Deployment/web' }]);
  });

  it('synthesizes a five-line CDK app', async ({ expect }) => {
    const [cwd, CDK_OUTDIR] = [folder('app'), scratch()];
    writeFileSync(join(cwd, 'app.mjs'), APP);
    expect(await run(process.execPath, ['app.mjs'], { cwd, env: { CDK_OUTDIR } })).toMatchObject({ status: 0 });
    expect(readFileSync(join(CDK_OUTDIR, 'Ops.template.json'), 'utf8')).toContain('Custom::PodmedicInstallation');
    const assets = readdirSync(CDK_OUTDIR).filter((name) => name.startsWith('asset.'));
    expect(assets.map((asset) => readdirSync(join(CDK_OUTDIR, asset)).join()).sort()).toEqual([
      'exporter.mjs,index.mjs',
      ...Array(4).fill('index.mjs'),
    ]);
  });

  // What the two sources install is the same, so once is enough for these.
  if (source !== 'tarball') return;

  it('runs its own app from the cdk.json that `init` writes', async ({ expect }) => {
    const [cwd, CDK_OUTDIR] = [folder('app'), scratch()];
    writeFileSync(join(cwd, 'podmedic.config.yaml'), 'clusters: [prod]');
    await run(process.execPath, ['node_modules/podmedic/dist/app.mjs'], { cwd, env: { CDK_OUTDIR } });
    expect(readdirSync(CDK_OUTDIR)).toContain('podmedic.template.json');
  });

  it('has types that need nothing but the CDK, and loads from the CommonJS that `cdk init` makes', async ({
    expect,
  }) => {
    const cwd = folder('app');
    const wrong = `// @ts-expect-error: there is no such action\nexport const wrong = () => new Podmedic(stack, 'B', { clusters: [], actions: ['reboot'] });`;
    writeFileSync(join(cwd, 'typed.ts'), `${APP}\n${wrong}\n`);
    const flags = ['--strict', '--module', 'nodenext', '--skipLibCheck', '--listFiles', 'typed.ts'];
    const { status, stdout } = await run(join(ROOT, 'node_modules/.bin/tsc'), flags, { cwd });
    expect(
      status,
      stdout
        .split('\n')
        .filter((line) => line.includes('error'))
        .join('\n'),
    ).toBe(0);

    const declarations = stdout.split('\n').filter((file) => file.includes('/node_modules/podmedic/'));
    const imported = declarations.flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/from '([^.'][^/']*)/g)].map((it) => it[1]),
    );
    expect([...new Set(imported)].sort()).toEqual(['aws-cdk-lib', 'constructs']);

    const CDK_OUTDIR = scratch();
    expect(await run(process.execPath, ['typed.js'], { cwd, env: { CDK_OUTDIR } })).toMatchObject({ status: 0 });
    expect(readdirSync(CDK_OUTDIR)).toContain('Ops.template.json');
  });
});
