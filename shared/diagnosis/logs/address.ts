// The address that a program says it could not reach. It is only ever compared with names: nothing connects to it.
import type { FailedCall } from '../../model/diagnosis.ts';
import type { Container } from '../../model/kubernetes/pod.ts';
import { anyOf, firstMatch } from '../patterns.ts';

const HOST = String.raw`(?<host>[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)`;
const PORT = String.raw`(?<port>\d{2,5})`;

/** A resolver's error also names the DNS server, and a URL can be a link to help, so the order matters. */
const WORDINGS = [
  String.raw`\blookup ${HOST}(?: on |: )`,
  String.raw`(?:UnknownHostException:|ENOTFOUND|EAI_AGAIN|resolve host:?|translate host name|bad address|upstream|can't resolve|can't find|server host|Failed to resolve) \\?["']?${HOST}(?::${PORT})?(?=\\?["':]|$| \(|[,.] )`,
  String.raw`host=\\?'${HOST}\\?', port=${PORT}`,
  String.raw`server at \\?"${HOST}\\?"(?: \([^)]{1,64}\))?, port ${PORT}`,
  String.raw`\b(?:to|at) ${HOST}(?: \([^)]{1,64}\))? port ${PORT}`,
  String.raw`\b(?:Get|Post|Put|Head|Delete|url:?|to) \\?"?[a-z][a-z0-9+:]{1,24}://(?:[^\s/@]{1,256}@)?${HOST}(?::${PORT})?`,
  String.raw`\bjdbc:\w{1,16}://${HOST}(?::${PORT})?`,
  String.raw`\b(?:tcp|udp|ECONNREFUSED|ETIMEDOUT|EHOSTUNREACH|to|at|for|on|refused:|host|server|reach) ["'[(]?${HOST}(?:/[\d.]{7,15})?:${PORT}\b(?![:.]\d)`,
  String.raw`\b(?:remote host \(|server on ')${HOST}[)']`,
  String.raw`\b(?<host>[a-z0-9-]{1,63}\.[a-z0-9-]{1,63}\.svc(?:\.cluster\.local)?)(?::${PORT})?`,
].map((source) => new RegExp(source, 'i'));

/** The last line that names one has the last word. */
function addressIn(lines: readonly string[]): Omit<FailedCall, 'failure'> | undefined {
  for (const text of lines.toReversed()) {
    const { host, port } = WORDINGS.map((wording) => wording.exec(text)?.groups).find(Boolean) ?? {};
    // A time of day looks like an address.
    if (host !== undefined && !/^\d+$/.test(host))
      return { host: host.toLowerCase(), port: port ? Number(port) : undefined };
  }
  return undefined;
}

/** The Service that a name stands for by the cluster's DNS rules. `db.shop` could as well be a domain, and does not. */
export function serviceAt(host: string, namespace: string): { namespace: string; name: string } | undefined {
  if (/^[a-z][a-z0-9-]{0,62}$/.test(host)) return host === 'localhost' ? undefined : { namespace, name: host };
  const [, name, within] = /(?:^|\.)([a-z0-9-]{1,63})\.([a-z0-9-]{1,63})\.svc(?:\.|$)/.exec(host) ?? [];
  return name === undefined || within === undefined ? undefined : { namespace: within, name };
}

const LOOKUPS = [
  { failure: 'no-resolver', pattern: /:53\b.{0,120}(?:timeout|refused|unreachable)|no servers could be reached/i },
  {
    failure: 'resolver-error',
    pattern:
      /failure in name resolution|EAI_AGAIN|server misbehaving|SERVFAIL|(?:lookup|addrinfo|address).{0,80}try again/i,
  },
  {
    failure: 'lookup',
    pattern: anyOf(
      /no such host|ENOTFOUND|NXDOMAIN|name or service not known|name does not resolve|nodename nor servname|no address associated/,
      /UnknownHost|UnresolvedAddress|gaierror|bad address '|host not found|translate host name|failed to lookup address|getaddrinfo/,
      /(?:could not|unable to|can't|cannot|failed to) resolve\b|unknown (?:\w{1,12} ){0,2}host\b|No resolvable bootstrap/,
    ),
  },
] as const;

export const failedCallIn = (lines: readonly string[]): FailedCall => ({
  ...addressIn(lines),
  failure: firstMatch(LOOKUPS, lines.join(' '))?.failure ?? 'connection',
});

const POLL = new RegExp(
  String.raw`\b(?:nc(?: -\w{1,4}(?: \d{1,3})?){0,4}|nslookup|getent hosts|(?:pg_isready|redis-cli|mysqladmin)(?: ping)? -h) (?=[a-z])${HOST}(?: (?:-p )?${PORT})?(?![\w$({.-])`,
);

/** What an init container's command asks for, again and again. */
export function polledBy({ command = [], args = [] }: Container): Omit<FailedCall, 'failure'> | undefined {
  const { host, port } = POLL.exec([...command, ...args].join(' ').slice(0, 4096))?.groups ?? {};
  return host === undefined ? undefined : { host, port: port ? Number(port) : undefined };
}

const NAMES_AN_ADDRESS = /HOST(?:NAME)?S?$|ADDR(?:ESS)?$|UR[IL]$|DSN$|SERVERS?$|ENDPOINT$|BROKERS?$/i;
const IN_A_VARIABLE = new RegExp(
  String.raw`^(?:[a-z][a-z0-9+:]{1,24}://)?(?:[^\s/@]{1,256}@)?${HOST}(?::${PORT})?(?:[/?,]|$)`,
  'i',
);

/** The addresses that its environment gives a container, for a log that names none. */
export function addressesGivenTo({ env = [] }: Container): Omit<FailedCall, 'failure'>[] {
  const portBeside = (name: string): string | undefined =>
    env.find((other) => other.name !== name && other.name === name.replace(/HOST(?:NAME)?$/, 'PORT'))?.value;
  return env.flatMap(({ name = '', value = '' }) => {
    const { host, port = portBeside(name) } = (NAMES_AN_ADDRESS.test(name) && IN_A_VARIABLE.exec(value)?.groups) || {};
    return host === undefined ? [] : { host: host.toLowerCase(), port: Number(port) || undefined };
  });
}
