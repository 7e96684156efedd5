// The built CLI, and `podmedic run` with no more rights than the shipped RBAC gives it.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { setPriority } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { openStateFolder } from '../../../shared/adapters/files/state-folder.ts';
import { runRules } from '../../../shared/deploy/rbac.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import type { Table } from '../../../shared/model/ports/table.ts';
import { CA_FILE, call, create, SERVER } from './api.ts';
import { ROOT, testBedFolder } from './testbed.ts';

export const BIN = join(ROOT, 'dist/podmedic.mjs');
const RBAC = 'rbac.authorization.k8s.io';

export const environment = (more: object = {}) => ({
  PATH: process.env.PATH,
  HOME: testBedFolder(),
  KUBECONFIG: process.env.KUBECONFIG,
  AWS_EC2_METADATA_DISABLED: 'true',
  ...more,
});

/** Runs one command as the cluster's administrator. It never throws for an exit status. */
export function podmedic(args: string[], env?: object) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const options = { env: environment(env), maxBuffer: 1 << 28, timeout: 120_000 };
    execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    );
  });
}

/** Makes a service account, and returns the path of its kubeconfig. `server` can be a test's proxy. */
export async function kubeconfigFor(name: string, rules: readonly object[], server = SERVER): Promise<string> {
  const metadata = { name };
  await create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'default' } });
  await create({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules });
  await create({
    ...{ apiVersion: `${RBAC}/v1`, kind: 'ClusterRoleBinding', metadata },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
  });
  const { status } = await call('POST', `/api/v1/namespaces/default/serviceaccounts/${name}/token`, {
    spec: { expirationSeconds: 4 * 3600 },
  });
  const file = join(testBedFolder(), `${name}.kubeconfig`);
  const config = {
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'testbed' },
    clusters: [{ name: 'testbed', cluster: { server, 'certificate-authority': CA_FILE } }],
    users: [{ name, user: { token: status.token } }],
    contexts: [{ name: 'testbed', context: { cluster: 'testbed', user: name } }],
  };
  await writeFile(file, stringify(config));
  return file;
}

/** One installation: a service account, a policy file and a state folder. Its process can be stopped and started. */
export class Run {
  readonly state: string;
  readonly policyFile: string;
  /** Its name in the audit log. */
  readonly user: string;
  table: Table;
  /** The stderr of every start so far. */
  log = '';
  private kubeconfig: string;
  private child: ChildProcess | undefined;

  private constructor(name: string) {
    this.state = join(testBedFolder(), name, 'state');
    this.policyFile = join(testBedFolder(), name, 'policies.yaml');
    this.user = `system:serviceaccount:default:${name}`;
  }

  static async install(
    name: string,
    policies: object,
    server?: string,
    rules: readonly object[] = runRules(ACTIONS, ACTIONS),
  ): Promise<Run> {
    const run = new Run(name);
    await mkdir(run.state, { recursive: true });
    run.table = (await openStateFolder(run.state, { create: false })).table;
    await run.writePolicies(policies);
    run.kubeconfig = await kubeconfigFor(name, rules, server);
    return run;
  }

  get pid() {
    return this.child.pid;
  }

  writePolicies(policies: object) {
    return writeFile(this.policyFile, stringify(policies, { aliasDuplicateObjects: false }));
  }

  /** Returns once it is watching. */
  async start(flags: string[] = [], env: object = {}) {
    const args = [BIN, 'run', '--policies', this.policyFile, '--state', this.state, ...flags];
    const child = (this.child = spawn(process.execPath, args, {
      env: environment({ KUBECONFIG: this.kubeconfig, ...env }),
      stdio: ['ignore', 'ignore', 'pipe'],
    }));
    // A node full of crash loops would otherwise starve the one process whose timing the scenarios depend on.
    setPriority(child.pid, -10);
    const from = this.log.length;
    await new Promise<void>((resolve, reject) => {
      child.stderr.setEncoding('utf8').on('data', (text) => {
        this.log += text;
        if (this.log.includes('watching', from)) resolve();
      });
      child.on('close', (code) => reject(new Error(`podmedic run ended with ${code}:\n${this.log.slice(from)}`)));
    });
  }

  /** Returns its exit status. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null | undefined> {
    const { child } = this;
    if (child?.kill(signal)) await once(child, 'close');
    return child?.exitCode;
  }

  /** A command that takes `--state`. */
  cli(args: string[]) {
    return podmedic([...args, '--state', this.state]);
  }

  logOf(namespace: string): string[] {
    return this.log.split('\n').filter((line) => line.includes(` ${namespace}/`));
  }
}
