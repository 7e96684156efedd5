import { BlockList, isIP } from 'node:net';
import type { Environment } from '../../../model/environment.ts';

const first = (env: Environment, name: string): string | undefined =>
  [env[name], env[name.toLowerCase()]].find((value) => value);

/** The proxy that kubectl would take from HTTPS_PROXY, HTTP_PROXY and NO_PROXY to reach `server`. */
export function proxyFromEnvironment(server: string, env: Environment): string | undefined {
  const url = new URL(server);
  const secure = url.protocol === 'https:';
  const proxy = first(env, secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (proxy === undefined) return undefined;

  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = url.port || (secure ? '443' : '80');
  const exceptions = ['127.0.0.0/8', '::1', ...(first(env, 'NO_PROXY') ?? '').toLowerCase().split(',')];
  if (host === 'localhost' || exceptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*' || entry === host) return true;
  const [network = '', bits] = entry.split('/');
  if (bits !== undefined) {
    const family = isIP(host) === 4 ? 'ipv4' : 'ipv6';
    const fits = /^\d+$/.test(bits) && Number(bits) <= (family === 'ipv4' ? 32 : 128);
    if (!fits || !isIP(host) || isIP(host) !== isIP(network)) return false;
    const subnet = new BlockList();
    subnet.addSubnet(network, Number(bits), family);
    return subnet.check(host, family);
  }
  const [name = '', onlyPort = port] = entry.replace(/^\*\./, '.').split(':');
  if (name === '' || onlyPort !== port) return false;
  return host === name || host.endsWith(name.startsWith('.') ? name : `.${name}`);
}
