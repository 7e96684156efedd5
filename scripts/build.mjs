// Bundles everything that ships into dist/. `node scripts/build.mjs cli exporter` builds only the targets named.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
// A function or a container reads these files as another user.
process.umask(0o022);
process.chdir(join(import.meta.dirname, '..'));

/** Importing one of these as a module runs all its lazy getters, which load fetch and more. require() does not. */
const requireBuiltIns = {
  name: 'require-built-ins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:(http|process|fs|crypto|util)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'built-in' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

/** Only an exporter that a person runs by hand signs in through a browser. One in a pod never loads these files. */
const SIGN_IN = {
  'exporter-sso': '@aws-sdk/credential-provider-sso',
  'exporter-login': '@aws-sdk/credential-provider-login',
};
const signInBeside = {
  name: 'sign-in-beside',
  setup(bundler) {
    bundler.onResolve({ filter: /^@aws-sdk\/credential-provider-(sso|login)$/ }, ({ path }) => ({
      path: `./exporter-${path.split('-').at(-1)}.cjs`,
      external: true,
    }));
  },
};

const common = {
  plugins: [requireBuiltIns],
  // We decode only UTF-8 and UTF-16. The tables of the other encodings would add a third to the exporter.
  alias: { '@exodus/bytes/encoding.js': '@exodus/bytes/encoding-lite.js' },
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  minify: true,
  keepNames: true,
  mainFields: ['module', 'main'],
  outExtension: { '.js': '.mjs' },
  outdir: 'dist',
  logLevel: 'warning',
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __podmedicRequire}from'node:module';const require=__podmedicRequire(import.meta.url);",
  },
};

const targets = {
  // Split, so that a command loads only what it needs.
  cli: () => {
    rmSync('dist/cli', { recursive: true, force: true });
    return build({ ...common, entryPoints: { podmedic: 'cli/main.ts' }, splitting: true, chunkNames: 'cli/[hash]' });
  },
  // Every built-in is required here, which saves more memory still. The banner lets the result run as a module.
  exporter: async () => {
    await build({
      ...common,
      banner: {},
      plugins: [],
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      entryPoints: SIGN_IN,
    });
    await build({
      ...common,
      entryPoints: { exporter: 'exporter/main.ts' },
      // The exporter has to fit in a ConfigMap that kubectl can apply. Only this build of yaml sheds its unused parts.
      alias: { ...common.alias, yaml: './node_modules/yaml/browser/index.js' },
      // The SDK loads this only for a call that streams, and the exporter makes none.
      external: ['@smithy/core/event-streams'],
      keepNames: false,
      format: 'cjs',
      plugins: [signInBeside],
      supported: { 'dynamic-import': false },
    });
  },
  // functions/NAME/handler.ts becomes the Lambda asset dist/functions/NAME/index.mjs.
  functions: () =>
    build({
      ...common,
      target: 'node24',
      entryPoints: readdirSync('functions')
        .map((name) => ({ in: `functions/${name}/handler.ts`, out: `functions/${name}/index` }))
        .filter((entry) => existsSync(entry.in)),
    }),
  infra: () =>
    build({
      ...common,
      minify: false,
      plugins: [],
      entryPoints: { index: 'infra/index.ts', app: 'infra/app.ts' },
      external: ['aws-cdk-lib', 'constructs'],
    }),
  types: () =>
    execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), '-p', 'tsconfig.types.json'], {
      stdio: 'inherit',
    }),
};

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(targets)) await targets[name]();

// The installer's asset carries the exporter, so that the template does not hold a copy for each cluster.
if (existsSync('dist/exporter.mjs') && existsSync('dist/functions/installer')) {
  copyFileSync('dist/exporter.mjs', 'dist/functions/installer/exporter.mjs');
}
