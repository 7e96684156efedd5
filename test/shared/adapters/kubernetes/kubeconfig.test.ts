import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { Server } from 'node:https';
import { type AddressInfo, connect as dial } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { KubernetesCluster } from '../../../../shared/adapters/kubernetes/cluster.ts';
import { inClusterConnection } from '../../../../shared/adapters/kubernetes/connect/in-cluster.ts';
import { connect } from '../../../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { proxyFromEnvironment } from '../../../../shared/adapters/kubernetes/connect/proxy.ts';
import { UserError } from '../../../../shared/model/errors.ts';
import { FakeApiServer, reply } from '../../../support/kubernetes/fake-api-server.ts';

const folder = mkdtempSync(join(tmpdir(), 'podmedic-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name: string, content: string | Buffer) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const config = (name: string, cluster = {}, user = {}) =>
  stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: 'shop' } }],
    clusters: [{ name, cluster: { server: `https://${name}.invalid`, ...cluster } }],
    users: [{ name, user }],
  });

async function open(cluster: object, user = {}) {
  const client = new KubernetesCluster(
    await connect({ kubeconfig: save('config', config('prod', cluster, user)), env: {} }),
  );
  onTestFinished(() => client.close());
  return () => client.request({ path: '/version' });
}

function certificate(name: string, issuer?: string) {
  const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1,IP:::1'];
  const signing = issuer ? ['-CA', join(folder, `${issuer}.crt`), '-CAkey', join(folder, `${issuer}.key`)] : [];
  const files = ['-nodes', '-keyout', key, '-out', cert];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', ...files, ...subject, ...signing], {
    stdio: 'ignore',
  });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}
const [first, second] = [certificate('first'), certificate('second')];
const [, leaf] = [certificate('intermediate', 'first'), certificate('leaf', 'intermediate')];

/** Whatever it is asked for, it connects to `api` on loopback. */
async function tunnelTo(api: FakeApiServer) {
  const tunnels: string[] = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url!);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = dial(Number(new URL(api.url).port), '127.0.0.1');
    for (const socket of [client, upstream]) socket.on('error', () => undefined);
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { tunnels, url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

describe('finding the cluster', () => {
  it('prefers --kubeconfig, then KUBECONFIG, then the home folder', async () => {
    save('home/.kube/config', config('home'));
    const env = { HOME: join(folder, 'home'), KUBECONFIG: save('env', config('env')) };
    expect((await connect({ kubeconfig: save('flag', config('flag')), env })).name).toBe('flag');
    expect((await connect({ env })).name).toBe('env');
    expect((await connect({ env: { ...env, KUBECONFIG: '' } })).name).toBe('home');
  });

  it('merges files as kubectl does: the first wins, and a missing or empty one is passed over', async () => {
    const files = [
      join(folder, 'missing'),
      save('empty', ''),
      save('a', config('prod')),
      save('b', config('prod', { server: 'https://other.invalid' })),
      save('c', config('dev')),
    ];
    const env = { KUBECONFIG: files.join(delimiter) };
    expect(await connect({ env })).toMatchObject({ name: 'prod', server: 'https://prod.invalid', namespace: 'shop' });
    expect((await connect({ env, context: 'dev' })).server).toBe('https://dev.invalid');
  });

  it('does not fall back to another cluster when a path is mistyped', async () => {
    save('home/.kube/config', config('home'));
    const env = { HOME: join(folder, 'home'), KUBECONFIG: join(folder, 'typo'), KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    await expect(connect({ env })).rejects.toThrow(/no kubeconfig at .*typo\. Check KUBECONFIG/);
  });

  const clean = config('prod', {}, { token: 'abc' });
  it.each([
    ['a BOM and CRLF', `\uFEFF---\n${clean}`.replaceAll('\n', '\r\n')],
    ['bare carriage returns', clean.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le').swap16()],
    ['nulls and unknown keys', `${clean.replace('token: abc', 'token: abc\n      exec: null')}preferences: {}\n`],
    ['a second document', `${clean}---\n`],
    ['a server with no scheme', clean.replace('https://', '')],
  ])('reads a file with %s', async (_, content) => {
    const connection = await connect({ kubeconfig: save('variant', content), env: {} });
    expect([connection.server, (await connection.credentials()).token]).toEqual(['https://prod.invalid', 'abc']);
  });

  it.each([
    ['bad YAML', 'users:\n- user: {token: hunter2\nx: [', /Cannot read the kubeconfig .* line \d/],
    ['the wrong shape', 'clusters: hunter2', /is not a kubeconfig \(clusters: /],
    [
      'no current context',
      clean.replace('current-context: prod', ''),
      /no current context. Pass --context with one of: prod/,
    ],
    ['an unknown context', clean.replace('current-context: prod', 'current-context: stage'), /no context "stage"/],
    [
      'an unknown cluster',
      clean.replace('cluster: prod', 'cluster: old'),
      /cluster "old", for which there is no server/,
    ],
    ['a bad address', clean.replace('https:', 'ftp:'), /write https:\/\/HOST:PORT/],
  ])('explains %s, without quoting credentials', async (_, content, message) => {
    const error = await connect({ kubeconfig: save('bad', content), env: {} }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('hunter2');
  });

  it("uses a pod's service account, and reads its token again when told to", async () => {
    for (const [name, content] of Object.entries({ namespace: 'podmedic', token: 'one\n', 'ca.crt': 'ca' }))
      save(`pod/${name}`, content);
    const connection = (await inClusterConnection({ KUBERNETES_SERVICE_HOST: '::1' }, join(folder, 'pod')))!;
    expect(connection).toMatchObject({ server: 'https://[::1]:443', namespace: 'podmedic', inCluster: true });
    expect((await connection.credentials()).token).toBe('one');
    save('pod/token', 'two');
    connection.refresh!();
    expect((await connection.credentials()).token).toBe('two');
  });
});

describe('credentials', () => {
  it('come from files beside the kubeconfig, and go to a server with a path', async () => {
    const api = await FakeApiServer.start({ ...first, requestCert: true, ca: second.cert });
    save('token', 'from-file\n');
    const user = { tokenFile: 'token', 'client-certificate': 'second.crt', 'client-key': 'second.key', as: 'viewer' };
    await (
      await open({ server: `${api.url}/k8s/c-1/`, 'certificate-authority': 'first.crt' }, user)
    )();
    expect(api.requests).toMatchObject([
      { path: '/k8s/c-1/version', headers: { authorization: 'Bearer from-file', 'impersonate-user': 'viewer' } },
    ]);
  });

  it('are not sent to a server with an unknown certificate, until the CA file has it', async () => {
    const api = await FakeApiServer.start(first);
    save('ca.crt', first.cert);
    const call = await open({ server: api.url, 'certificate-authority': 'ca.crt' }, { token: 'abc' });
    await call();
    (api.server as Server).setSecureContext(second);
    api.server.closeAllConnections();
    await expect(call()).rejects.toThrow(/Cannot reach cluster prod .*certificate/);
    expect(api.requests).toHaveLength(1);
    save('ca.crt', second.cert);
    await call();
    expect(api.requests).toHaveLength(2);
  });

  const plugin = (script: string) => ({
    exec: { command: process.execPath, args: ['-e', script], env: [{ name: 'WHO', value: 'me' }] },
  });

  const failing = plugin('process.exit(1)');

  it.each([{ token: 'abc' }, { username: 'me', password: 'abc' }, failing])('never go over http: %#', async (user) => {
    const api = await FakeApiServer.start();
    const call = await open({ server: api.url }, user);
    await call();
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.each([{ 'client-certificate': 'second.crt', 'client-key': 'second.key' }, { username: 'me' }])(
    'are not asked of a plugin that stands beside %j',
    async (user) => {
      const api = await FakeApiServer.start(first);
      const call = await open({ server: api.url, 'certificate-authority': 'first.crt' }, { ...user, ...failing });
      await call();
      expect(api.requests).toHaveLength(1);
    },
  );

  it('go to a server that an intermediate CA vouches for, and carry as-user-extra', async () => {
    const api = await FakeApiServer.start(leaf);
    const user = { as: 'me', 'as-user-extra': { 'acme.com/team': ['shop', 'cart'] } };
    const call = await open({ server: api.url, 'certificate-authority': 'intermediate.crt' }, user);
    await call();
    expect(api.requests[0].headers['impersonate-extra-acme.com%2fteam']).toBe('shop, cart');
    await expect((await open({ server: api.url, 'certificate-authority': 'second.crt' }))()).rejects.toThrow(
      'certificate',
    );
  });

  it('come from a plugin, which runs once for many requests and again after a 401', async () => {
    const api = await FakeApiServer.start(first);
    const script = `console.log(JSON.stringify({ status: { token: [process.env.WHO, JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind, process.pid].join() } }))`;
    const call = await open({ server: api.url, 'certificate-authority': 'first.crt' }, plugin(script));
    await Promise.all([call(), call(), call()]);
    api.intercept = (_, response) => reply(response, api.requests.length === 4 ? 401 : 200, {});
    expect((await call()).status).toBe(200);
    const tokens = api.requests.map(({ headers }) => headers.authorization);
    expect(tokens[0]).toMatch(/^Bearer me,ExecCredential,\d+$/);
    expect(tokens.map((token) => token === tokens[0])).toEqual([true, true, true, true, false]);
  });

  it.each([
    [plugin('console.error("SSO session expired"); process.exit(1)'), /failed: SSO session expired/],
    [plugin('console.log("hello")'), /printed no ExecCredential/],
    [
      { exec: { command: './absent', installHint: 'Get it from the wiki.' } },
      /could not be started .* Get it from the wiki/,
    ],
    [{ tokenFile: 'absent' }, /names a file that cannot be read/],
    [{ token: 'two\nlines' }, /credentials .* cluster prod/],
    [{ 'client-certificate-data': 'AAAA', 'client-key-data': 'AAAA' }, /certificates .* cannot be used/],
  ])('that cannot be had are explained: %#', async (user, message) => {
    const api = await FakeApiServer.start(first);
    const error = await (await open({ server: api.url }, user))().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(message);
  });
});

describe('through client-node', () => {
  it('an IPv6 address is bracketed in CONNECT, and its certificate is still checked', async () => {
    const api = await FakeApiServer.start(leaf);
    const { tunnels, url } = await tunnelTo(api);
    const cluster = { server: 'https://[::1]:6443', 'proxy-url': url, 'certificate-authority': 'intermediate.crt' };
    const call = await open(cluster);
    await call();
    expect(tunnels).toEqual(['[::1]:6443']);
    await expect((await open({ ...cluster, 'tls-server-name': 'other.invalid' }))()).rejects.toThrow('altnames');
    expect(api.requests).toHaveLength(1);
  });

  it('proxy-url tunnels, with the CA checked, and an auth-provider gives its token', async () => {
    const api = await FakeApiServer.start(first);
    const { tunnels, url } = await tunnelTo(api);
    const cluster = { server: api.url, 'proxy-url': url };
    const idToken = `e30.${Buffer.from('{"exp":99999999999}').toString('base64url')}.x`;
    const user = { 'auth-provider': { name: 'oidc', config: { 'id-token': idToken } } };

    const call = await open({ ...cluster, 'certificate-authority': 'first.crt' }, user);
    await call();
    await call();
    expect(tunnels).toEqual([new URL(api.url).host]);
    expect(api.requests[0].headers.authorization).toBe(`Bearer ${idToken}`);
    await expect((await open({ ...cluster, 'certificate-authority': 'second.crt' }, user))()).rejects.toThrow(
      'certificate',
    );
    expect(api.requests).toHaveLength(2);
  });
});

it.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'other.com, example.com', false],
  ['https://api.example.com', '.example.com', false],
  ['https://api.example.com', 'ample.com', true],
  ['https://api.example.com', 'api.example.com:6443', true],
  ['https://api.example.com', '*', false],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://10.1.2.3', '10.0.0.0/99,fd00::/8,/', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://localhost', '', false],
  ['http://api.example.com', '', false],
])('HTTPS_PROXY for %s with no_proxy=%j: %s', (server, no_proxy, proxied) => {
  expect(proxyFromEnvironment(server, { HTTPS_PROXY: 'proxy:3128', no_proxy })).toBe(
    proxied ? 'http://proxy:3128' : undefined,
  );
});
