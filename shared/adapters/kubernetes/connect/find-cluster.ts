import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Environment } from '../../../model/environment.ts';
import { messageOf, UserError } from '../../../model/errors.ts';
import { MINUTE } from '../../../model/time.ts';
import type * as ClientNode from './client-node.ts';
import { cachedCredentials, type Connection, type Credentials } from './connection.ts';
import { inClusterConnection } from './in-cluster.ts';
import type { KubeContext } from './kubeconfig-file.ts';
import { proxyFromEnvironment } from './proxy.ts';

export interface ConnectOptions {
  /** `--kubeconfig`: this file and no other. */
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly env: Environment;
}

/** Gives client-node to a context that needs it for `feature`, or throws. */
export type ClientNodeLoader = (feature: string) => Promise<typeof ClientNode>;

/** Looks where kubectl does: --kubeconfig, KUBECONFIG, ~/.kube/config, and last the pod that we run in. */
export async function locateCluster(options: ConnectOptions, clientNode: ClientNodeLoader): Promise<Connection> {
  const { kubeconfig, context: wanted, env } = options;
  const named = kubeconfig ? [kubeconfig] : (env.KUBECONFIG ?? '').split(delimiter).filter((path) => path !== '');
  const home = env.HOME ?? env.USERPROFILE;
  const paths = named.length > 0 || !home ? named : [join(home, '.kube', 'config')];

  // Loaded on demand: a pod has no use for a YAML parser.
  const context = paths.some((path) => existsSync(path))
    ? await (await import('./kubeconfig-file.ts')).readContext(paths, wanted)
    : undefined;
  if (context) return connectionOf(context, env, clientNode);

  // A mistyped path must not lead to another cluster.
  if (named.length > 0) {
    throw new UserError(
      `There is no kubeconfig at ${named.join(', ')}. Check ${kubeconfig ? '--kubeconfig' : 'KUBECONFIG'}.`,
    );
  }
  const own = wanted === undefined ? await inClusterConnection(env) : undefined;
  if (own) return own;
  throw new UserError(
    'No cluster is configured: there is no ~/.kube/config, and KUBECONFIG is not set. For EKS, run "aws eks update-kubeconfig --name CLUSTER".',
  );
}

async function connectionOf(context: KubeContext, env: Environment, clientNode: ClientNodeLoader): Promise<Connection> {
  const { name, namespace, cluster, user } = context;
  const provider = user['auth-provider'] && (await clientNode('an auth-provider')).authProvider(context);
  const proxy = cluster['proxy-url'] ?? proxyFromEnvironment(cluster.server, env);
  const proxyAgent = proxy === undefined ? undefined : (await clientNode('a proxy')).proxyAgent;
  return {
    name,
    context: name,
    namespace,
    server: cluster.server,
    ...(proxy && proxyAgent && { createAgent: (tls) => proxyAgent(cluster.server, proxy, tls) }),
    ...cachedCredentials(async () => {
      // As in kubectl, no credential goes over a connection that anyone on the way can read.
      if (/^http:/i.test(cluster.server)) return { credentials: { headers: impersonation(user) }, expiresAt: Infinity };
      const stated = await statedCredentials(context);
      const hasOwn = (stated.token ?? user.username ?? (stated.cert && stated.key)) !== undefined;
      if (user.exec && !hasOwn) {
        const { runExecPlugin } = await import('./exec-plugin.ts');
        const { credentials, expiresAt } = await runExecPlugin(user.exec, context, env, stated.ca);
        return { credentials: { ...stated, ...credentials }, expiresAt };
      }
      // Files are read again, because a token or a certificate may be replaced while we run.
      return { credentials: { ...stated, ...(await provider?.()) }, expiresAt: Date.now() + MINUTE };
    }),
  };
}

async function statedCredentials({ name, cluster, user }: KubeContext): Promise<Credentials & { ca?: Buffer }> {
  const load = async (data: string | undefined, path: string | undefined): Promise<Buffer | undefined> => {
    if (data !== undefined) return Buffer.from(data, 'base64');
    try {
      return path === undefined ? undefined : await readFile(path);
    } catch (error) {
      throw new UserError(`Context "${name}" of the kubeconfig names a file that cannot be read: ${messageOf(error)}`);
    }
  };
  const basic = Buffer.from(`${user.username ?? ''}:${user.password ?? ''}`).toString('base64');
  return {
    ca: await load(cluster['certificate-authority-data'], cluster['certificate-authority']),
    cert: await load(user['client-certificate-data'], user['client-certificate']),
    key: await load(user['client-key-data'], user['client-key']),
    token: ((await load(undefined, user.tokenFile))?.toString() ?? user.token)?.trim(),
    servername: cluster['tls-server-name'],
    rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    headers: { ...(user.username && { authorization: `Basic ${basic}` }), ...impersonation(user) },
  };
}

function impersonation(user: KubeContext['user']): Credentials['headers'] {
  // The API server decodes each key. A header's name cannot hold brackets, which encodeURIComponent leaves alone.
  const escape = (key: string): string => encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
  const extras = Object.entries(user['as-user-extra'] ?? {});
  return {
    ...(user.as && { 'impersonate-user': user.as }),
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...(user['as-groups'] && { 'impersonate-group': user['as-groups'] }),
    ...Object.fromEntries(extras.map(([key, values]) => [`impersonate-extra-${escape(key)}`, values])),
  };
}
