// Proxies and auth providers, from @kubernetes/client-node. This file is loaded only for a kubeconfig that needs one;
// docs/performance.md says why.
import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node';
import type { Credentials, TlsSettings } from './connection.ts';
import type { KubeContext } from './kubeconfig-file.ts';

/** An agent that tunnels through an HTTP or SOCKS proxy. */
export async function proxyAgent(server: string, proxyUrl: string, tls: TlsSettings): Promise<Agent> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: 'cluster', server, proxyUrl, skipTLSVerify: false }, { name: 'user' });
  const options: RequestOptions = { ...tls };
  await config.applyToHTTPSOptions(options);
  const agent = Object.assign(options.agent as Agent, { keepAlive: true });
  if (!proxyUrl.startsWith('socks')) bracketIpv6(agent);
  return agent;
}

/** The agent writes `CONNECT HOST:PORT` as it is given them, and a proxy cannot tell an IPv6 address from its port. */
function bracketIpv6(agent: Agent): void {
  type Connect = (options: RequestOptions, callback: unknown) => unknown;
  const tunnelling = agent as unknown as { createConnection: Connect };
  const connect = tunnelling.createConnection.bind(agent);
  tunnelling.createConnection = (options, callback) => {
    const host = options.host ?? '';
    if (!isIPv6(host)) return connect(options, callback);
    const { servername = '' } = options;
    const name = servername === '' ? host : servername;
    const check: typeof checkServerIdentity = (_, certificate) => checkServerIdentity(name, certificate);
    return connect({ ...options, host: `[${host}]`, checkServerIdentity: check }, callback);
  };
}

/** Credentials from a kubeconfig's `auth-provider`, such as `oidc`. The result renews its token when that expires. */
export function authProvider({ cluster, user }: KubeContext): () => Promise<Credentials> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server: cluster.server, skipTLSVerify: true },
    { name: 'user', authProvider: user['auth-provider'] },
  );
  return async () => {
    // Only the header is taken; the agent that this call makes is never used.
    const headers: Record<string, string> = {};
    await config.applyToHTTPSOptions({ headers });
    return { token: headers.Authorization?.replace(/^Bearer /, '') };
  };
}
