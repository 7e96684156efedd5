import { describe, expect, it, onTestFinished } from 'vitest';
import { KubernetesCluster } from '../../../../shared/adapters/kubernetes/cluster.ts';
import { estimateSkew } from '../../../../shared/adapters/kubernetes/http/clock-skew.ts';
import { ForbiddenError, UnavailableError } from '../../../../shared/model/errors.ts';
import { MINUTE } from '../../../../shared/model/time.ts';
import { FakeApiServer, type Intercept, reply, status } from '../../../support/kubernetes/fake-api-server.ts';
import { realisticPod } from '../../../support/kubernetes/pods.ts';

const target = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web', uid: 'uid-web' };
const DELETE = { verb: 'delete', target, force: true } as const;

async function setup(intercept?: Intercept) {
  const api = await FakeApiServer.start();
  api.intercept = intercept;
  const cluster = new KubernetesCluster(api.connection());
  onTestFinished(() => cluster.close());
  return { api, cluster };
}
const always = (code: number, body: unknown = status(code)) => setup((_, response) => reply(response, code, body));

describe('reads', () => {
  it('fill in the kind, follow pages, pass selectors on, and share a connection', async () => {
    const { api, cluster } = await setup();
    api.pageSize = 1;
    api.put(realisticPod('a'), realisticPod('b'));
    const pods = await cluster.list('Pod', { labelSelector: 'tier in (web, a&b)' });
    expect(pods.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual(['Pod/a', 'Pod/b']);
    expect(api.requests[1].query.labelSelector).toBe('tier in (web, a&b)');
    expect(await cluster.get('Node', '', 'gone')).toBeUndefined();
    expect(api.requests[2].path).toBe('/api/v1/nodes/gone');
    expect(new Set(api.requests.map(({ port }) => port)).size).toBe(1);
  });

  it('ride out a brief 500 or 429, and report a lasting one', async () => {
    const codes = [500, 429, 200, 503, 503, 503];
    const { cluster } = await setup((_, response) => reply(response, codes.shift()!, realisticPod('web')));
    expect((await cluster.get('Pod', 'shop', 'web'))?.metadata.uid).toBe('uid-web');
    await expect(cluster.get('Pod', 'shop', 'web')).rejects.toThrow(
      'Cluster prod could not get pods in namespace shop (503',
    );
  });

  it('name the verb and resource that are forbidden, in harmless text', async () => {
    const { cluster } = await always(403, status(403, 'no\u001b[2J\nway'));
    const error = await cluster.get('CronJob', 'shop', 'nightly').catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ForbiddenError);
    expect(error.message).toContain(
      'Not allowed to get cronjobs.batch in namespace shop on cluster prod (403: no way)',
    );
  });

  it.each([
    [200, '<html>Sign in</html>'],
    [404, '<html>No route to this backend</html>'],
    [404, '{"message":"no Route matched with those values"}'],
    [404, '{"code":404,"status":"NOT_FOUND"}'],
    [404, '404 page not found\n'],
  ])('do not take a %i from something else for an object that is gone', async (code, body) => {
    const { cluster } = await always(code, body);
    await expect(cluster.get('Pod', 'shop', 'web')).rejects.toThrow(/cluster prod/i);
  });

  it('find a custom resource through discovery, once', async () => {
    const resources = [
      { name: 'jobs/status', kind: 'Job', namespaced: true },
      { name: 'jobs', kind: 'Job', namespaced: true },
    ];
    const { api, cluster } = await setup(({ path }, response) =>
      reply(response, 200, path.endsWith('v1') ? { resources } : { metadata: { name: 'train' } }),
    );
    const ref = { apiVersion: 'batch.volcano.sh/v1', kind: 'Job', namespace: 'ml', name: 'train' };
    await cluster.getCustom(ref);
    expect(await cluster.getCustom(ref)).toMatchObject({ kind: 'Job', metadata: { name: 'train' } });
    const object = '/apis/batch.volcano.sh/v1/namespaces/ml/jobs/train';
    expect(api.requests.map(({ path }) => path)).toEqual(['/apis/batch.volcano.sh/v1', object, object]);
    expect(await cluster.getCustom({ ...ref, kind: 'Other' })).toBeUndefined();
  });
});

describe('names from a cluster', () => {
  it.each(['', '.', '..', '../secrets/db', 'web/exec', '%2e%2e', 'a\nb', '\ud800'])(
    '%j leads to no request',
    async (name) => {
      const { api, cluster } = await setup();
      expect(await cluster.get('ReplicaSet', 'shop', name)).toBeUndefined();
      expect(await cluster.logs({ namespace: 'shop', name }, 'app', false)).toBeUndefined();
      expect(
        await cluster.getCustom({ apiVersion: `x.io/${name}/v1`, kind: 'X', namespace: 'shop', name: 'x' }),
      ).toBeUndefined();
      expect(await cluster.write({ ...DELETE, target: { ...target, name } })).toEqual({ outcome: 'gone' });
      expect(api.requests).toEqual([]);
    },
  );

  it('stay one segment of the path', async () => {
    const { api, cluster } = await setup();
    await cluster.get('ReplicaSet', 'shop', 'a?watch=1#\\ b');
    expect(api.requests).toMatchObject([{ path: '/apis/apps/v1/namespaces/shop/replicasets/a%3Fwatch%3D1%23%5C%20b' }]);
  });
});

describe('logs', () => {
  const logOf = async (code: number, body: unknown) => (await always(code, body)).cluster.logs(target, 'app', true);

  it('tell an empty log from none', async () => {
    expect(await logOf(200, '')).toBe('');
    expect(await logOf(400, status(400, 'previous terminated container "app" not found'))).toBeUndefined();
    expect(await logOf(200, 'unable to retrieve container logs for containerd://0123')).toBeUndefined();
  });

  it('keep the lines around a huge one, and cut that between words', async () => {
    const huge = `${'word '.repeat(818)}AKIAIOSFODNN7EXAMPLE ${'x'.repeat(1_000_000)}`;
    expect(await logOf(200, `first\n${huge}\nlast`)).toBe(`first\n${'word '.repeat(818)}[line cut]\nlast`);
  });

  it('keep the end of a long log, in whole lines', async () => {
    const log = await logOf(200, Array.from({ length: 200 }, (_, line) => `${line} ${'é'.repeat(1000)}\n`).join(''));
    expect(log!.length).toBeLessThanOrEqual(64 * 1024);
    expect(log).toMatch(/^(\d+ é{1000}\n)+199 é{1000}\n$/);
  });
});

describe('a write', () => {
  it.each([429, 500, 503])('is sent once, and throws on %i', async (code) => {
    const { api, cluster } = await always(code);
    await expect(cluster.write(DELETE)).rejects.toThrow(UnavailableError);
    expect(api.requests).toHaveLength(1);
  });

  it('is not sent again when its connection breaks, though a read is', async () => {
    const { api, cluster } = await setup((_, response) => api.requests.length % 2 === 0 && response.destroy());
    await cluster.get('Pod', 'shop', 'a');
    await cluster.get('Pod', 'shop', 'b');
    await expect(cluster.write(DELETE)).rejects.toThrow('Cannot reach cluster prod');
    expect(api.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET', 'DELETE']);
  });

  it('is not sent without a UID', async () => {
    const { api, cluster } = await setup();
    const patch = { verb: 'patch', target: { ...target, uid: '' }, type: 'merge', body: {} } as const;
    expect(await cluster.write(patch)).toMatchObject({ outcome: 'refused' });
    expect(api.requests).toEqual([]);
  });

  it.each([
    [404, 'admission webhook "guard.example.com" denied the request: no'],
    [429, 'admission webhook "guard.example.com" denied the request: later'],
    [500, 'Internal error occurred: failed calling webhook "guard.example.com": connection refused'],
  ])("is refused by a webhook's %i", async (code, message) => {
    const { cluster } = await always(code, status(code, message));
    expect(await cluster.write(DELETE)).toEqual({ outcome: 'refused', message });
  });

  it.each(['default backend - 404', '{"message":"Not Found"}'])("does not take a proxy's %s for gone", async (body) => {
    const { cluster } = await always(404, body);
    await expect(cluster.write(DELETE)).rejects.toThrow(UnavailableError);
  });
});

describe("the cluster's clock", () => {
  it('is read from replies, and stamps Events', async () => {
    const { api, cluster } = await always(201, {});
    api.skew = -2 * MINUTE;
    const event = { verb: 'event', target, type: 'Normal', reason: 'Deleted', message: 'why' } as const;
    await cluster.write(event);
    await cluster.write(event);
    expect(cluster.clockSkew() / MINUTE).toBeCloseTo(-2, 0);
    expect((Date.parse(api.requests[1].body.lastTimestamp) - Date.now()) / MINUTE).toBeCloseTo(-2, 0);
  });

  it.each([
    ['agrees', 0, [100, 200], 0],
    ['is a second off', 0, [-1100, -1000], 0],
    ['only seems behind, as we were slow to read', 0, [0, 20_000], 0],
    ['is ahead', 0, [-120_000, -119_800], 120_400],
    ['is as far ahead as before', 120_100, [-120_000, -119_800], 120_100],
    ['was set right', 120_100, [100, 200], 0],
  ])('%s', (_, previous, [sent, received], expected) => {
    const date = 'Mon, 01 Jun 2026 12:00:00 GMT';
    expect(estimateSkew(previous, date, Date.parse(date) + sent, Date.parse(date) + received)).toBe(expected);
  });
});

it.each<[string, Intercept]>([
  ['says nothing', () => undefined],
  ['stops half-way', (_, response) => response.write('{')],
])('gives up on a server that %s', async (_, intercept) => {
  const { cluster } = await setup(intercept);
  await expect(cluster.request({ path: '/version', timeout: 100 })).rejects.toThrow(
    /Cannot reach cluster prod .* no answer within/,
  );
});
