import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../../model/environment.ts';
import { messageOf, UserError } from '../../../model/errors.ts';
import { MINUTE } from '../../../model/time.ts';
import { cachedCredentials, type Connection } from './connection.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The connection of the pod that we run in; undefined outside a pod. */
export async function inClusterConnection(env: Environment, folder = SERVICE_ACCOUNT): Promise<Connection | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host) return undefined;

  const read = async (file: string): Promise<string> => {
    try {
      return (await readFile(join(folder, file), 'utf8')).trim();
    } catch (error) {
      throw new UserError(
        `Cannot read the pod's service account (${messageOf(error)}). Set automountServiceAccountToken: true, or KUBECONFIG.`,
        { cause: error },
      );
    }
  };
  return {
    name: 'in-cluster',
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    namespace: await read('namespace'),
    inCluster: true,
    // The kubelet replaces the token well before it expires.
    ...cachedCredentials(async () => ({
      credentials: { token: await read('token'), ca: await read('ca.crt') },
      expiresAt: Date.now() + MINUTE,
    })),
  };
}
