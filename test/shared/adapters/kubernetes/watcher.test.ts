import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { cachedCredentials } from '../../../../shared/adapters/kubernetes/connect/connection.ts';
import { ForbiddenError, UnavailableError } from '../../../../shared/model/errors.ts';
import { WATCHED_KINDS } from '../../../../shared/model/hint.ts';
import { MINUTE } from '../../../../shared/model/time.ts';
import { FakeApiServer, type Intercept, reply, status } from '../../../support/kubernetes/fake-api-server.ts';
import {
  crashingStatus,
  creatingStatus,
  healthyStatus,
  realisticJob,
  realisticPod,
} from '../../../support/kubernetes/pods.ts';
import { eventually, startWatching } from '../../../support/kubernetes/watching.ts';

const crashing = (name: string) => realisticPod(name, crashingStatus());

/** Applies `fault` to the next requests about pods, `times` in all. */
function failNext(api: FakeApiServer, times: number, fault: Intercept) {
  api.intercept = (request, response) =>
    request.path.endsWith('/pods') && times-- > 0 ? void fault(request, response) : false;
}

it('asks for larger pages as a list gets long', async () => {
  const api = await FakeApiServer.start();
  api.pageSize = 2400;
  for (let index = 0; index <= api.pageSize; index++) api.put(realisticPod(`web-${index}`));
  await startWatching(api.connection()).synced;
  expect(api.calls('list').map(({ query }) => query.limit)).toEqual(['500', '600']);
});

it('lists in pages, then watches from that version, and reports only trouble', async () => {
  const api = await FakeApiServer.start();
  api.pageSize = 2;
  api.put(realisticPod('a'), realisticPod('b'), crashing('c'), realisticPod('d'), realisticPod('e'));
  const watcher = startWatching(api.connection());
  await watcher.synced;
  expect(api.calls('list')).toHaveLength(3);
  expect(api.calls('watch')[0].query).toMatchObject({ resourceVersion: '6', allowWatchBookmarks: 'true' });

  api.put(realisticPod('a'), crashing('b'), realisticPod('c'));
  api.delete(realisticPod('d'));
  api.delete(crashing('b'));
  await eventually(() => expect(watcher.changes()).toEqual(['troubled c', 'troubled b', 'recovered c', 'gone b']));
  expect(watcher.reports[0].hint).toEqual({
    kind: 'Pod',
    namespace: 'shop',
    name: 'c',
    uid: 'uid-c',
    owner: crashing('c').metadata.ownerReferences[0],
  });
  expect(watcher.status()).toEqual({ inSync: true, troubled: 0, seen: 10, lists: 2, failures: 0 });
});

it('finds by timer a pod and a Job that never change, and shows every pod to onPod', async () => {
  const api = await FakeApiServer.start();
  const pods: string[] = [];
  const watcher = startWatching(api.connection(), {
    patience: 1200,
    onPod: (pod, gone) => pods.push(`${pod.metadata.name} ${gone}`),
  });
  await watcher.synced;
  api.put(realisticPod('well'), realisticPod('no-volume', creatingStatus()), realisticJob('no-pod'));
  api.delete(realisticPod('well'));
  await eventually(() => expect(watcher.changes().sort()).toEqual(['troubled no-pod', 'troubled no-volume']));
  expect(pods).toEqual(['well false', 'no-volume false', 'well true']);
});

it('goes on from a bookmark, without listing again', async () => {
  const api = await FakeApiServer.start();
  await startWatching(api.connection()).synced;
  api.seizeWatches()[0].end('{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"900"}}}\n{"type":"FUTURE"}\n');
  await eventually(() => expect(api.calls('watch')[1].query.resourceVersion).toBe('900'));
  expect(api.calls('list')).toHaveLength(1);
});

it.each([
  [true, ['troubled web', 'changed web']],
  [false, ['troubled web']],
])('lists again from time to time; with repeat %s it reports %j', async (repeat, expected) => {
  const api = await FakeApiServer.start();
  api.put(crashing('web'));
  const watcher = startWatching(api.connection(), { repeat, timing: { relist: 500 } });
  await watcher.synced;
  // The third list is left unanswered, so that what the second reports is all there is.
  api.intercept = ({ path }) => path.endsWith('/pods') && api.calls('list').length > 2;
  await eventually(() => expect(api.calls('watch')).toHaveLength(2));
  expect(api.calls('list').length).toBeGreaterThan(1);
  expect(watcher.changes()).toEqual(expected);
});

it('asks for watches of five to ten minutes, which do not all end together', async () => {
  const api = await FakeApiServer.start();
  startWatching(api.connection());
  const lengths = () =>
    api.requests.filter(({ query }) => query.watch).map(({ query }) => Number(query.timeoutSeconds));
  await eventually(() => expect(lengths()).toHaveLength(WATCHED_KINDS.length));
  expect(lengths().filter((seconds) => seconds >= 300 && seconds <= 600)).toEqual(lengths());
  expect(new Set(lengths()).size).toBeGreaterThan(1);
});

it('shows pods only while they are wanted, and lists them at once when they come to be', async () => {
  const api = await FakeApiServer.start();
  api.put(realisticPod('old'));
  const pods: string[] = [];
  let wanted = false;
  const watcher = startWatching(api.connection(), {
    wantsPods: () => wanted,
    onPod: (pod) => pods.push(pod.metadata.name),
  });
  await watcher.synced;
  api.put(crashing('new'));
  await eventually(() => expect(watcher.changes()).toEqual(['troubled new']));
  expect(pods).toEqual([]);

  wanted = true;
  await eventually(() => expect(api.calls('watch')).toHaveLength(2));
  expect(pods).toEqual(['old', 'new']);
  expect(api.calls('list', 'Job')).toHaveLength(1);
  expect(watcher.status()).toMatchObject({ inSync: true, failures: 0 });
  expect(watcher.log.lines).toEqual([]);
});

it('starts a list over if pods come to be wanted in the middle of it', async () => {
  const api = await FakeApiServer.start();
  api.pageSize = 1;
  api.put(realisticPod('a'), realisticPod('b'));
  const pods: string[] = [];
  let lastPage: ServerResponse | undefined;
  api.intercept = ({ query }, response) => Boolean(query.continue) && !lastPage && (lastPage = response);
  const wantsPods = () => {
    if (lastPage && !lastPage.writableEnded) reply(lastPage, 200, { items: [] });
    return lastPage !== undefined;
  };
  await startWatching(api.connection(), { wantsPods, onPod: (pod) => pods.push(pod.metadata.name) }).synced;
  expect(pods).toEqual(['a', 'b']);
});

it.each([2, -2])("measures a wait by the cluster's clock when that is %i minutes off", async (minutes) => {
  const api = await FakeApiServer.start();
  api.skew = minutes * MINUTE;
  api.put(
    realisticPod('young', creatingStatus(5 - minutes * 60)),
    realisticPod('old', creatingStatus(70 - minutes * 60)),
  );
  const watcher = startWatching(api.connection());
  await watcher.synced;
  expect(watcher.changes()).toEqual(['troubled old']);
});

describe('misses no change and repeats none after', () => {
  const cut = (api: FakeApiServer, last = '') => api.seizeWatches()[0].end(last);
  const answering =
    (code: number, body: unknown = status(code)) =>
    (api: FakeApiServer) => {
      failNext(api, 3, (_, response) => reply(response, code, body));
      cut(api);
    };
  const tooNew = status(504, 'Too large resource version', {
    details: { causes: [{ reason: 'ResourceVersionTooLarge' }] },
  });

  it.each<[string, (api: FakeApiServer) => unknown, 'lists again' | 'resumes']>([
    ['410 inside the stream', (api) => (api.compact(), cut(api)), 'lists again'],
    ['410 as a status', answering(410), 'lists again'],
    ['a restore from backup', answering(504, tooNew), 'lists again'],
    ['429', answering(429), 'resumes'],
    ['500', answering(500), 'resumes'],
    ["a proxy's 502", answering(502, '<html>Bad Gateway</html>'), 'resumes'],
    ['a permission that is taken away and given back', answering(403), 'resumes'],
    ['500 inside the stream', (api) => cut(api, JSON.stringify({ type: 'ERROR', object: status(500) })), 'resumes'],
    ['a reset connection', (api) => api.seizeWatches()[0].destroy(), 'resumes'],
    [
      'half an event',
      (api) => cut(api, '{"type":"MODIFIED","object":{"metadata":{"resourceVersion":"999"'),
      'lists again',
    ],
    ['garbage', (api) => api.seizeWatches()[0].write('\u0000<html>'), 'lists again'],
    ['a restart', (api) => (api.stop(), setTimeout(() => api.listen(), 100)), 'resumes'],
  ])('%s', async (_, fault, how) => {
    const api = await FakeApiServer.start();
    api.put(crashing('stays'), crashing('heals'), crashing('goes'), realisticPod('breaks'), realisticPod('well'));
    const watcher = startWatching(api.connection(), { repeat: false });
    await watcher.synced;
    watcher.reports.length = 0;

    fault(api);
    api.put(realisticPod('heals', healthyStatus()), crashing('breaks'));
    api.delete(crashing('goes'));
    await eventually(() =>
      expect(watcher.changes().sort()).toEqual(['gone goes', 'recovered heals', 'troubled breaks']),
    );
    await eventually(() => expect(watcher.status().inSync).toBe(true));
    expect(api.calls('list').length > 1 ? 'lists again' : 'resumes').toBe(how);
  });

  it('a watch that says nothing, and does not end when its time is up', async () => {
    const api = await FakeApiServer.start();
    const watcher = startWatching(api.connection(), { timing: { watch: 500, answer: 1000 } });
    await watcher.synced;
    await eventually(() => expect(api.seizeWatches()).toHaveLength(1));
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.log.lines.join()).toContain('it sent nothing for 2s');
  });

  it('a watch whose bookmarks stop, while those that never had any stay open', async () => {
    const api = await FakeApiServer.start();
    const watcher = startWatching(api.connection(), { timing: { silence: 1000 } });
    await watcher.synced;
    api.seizeWatches()[0].write('{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"1"}}}\n');
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.log.lines.join()).toContain('it sent nothing for 1s');
    expect(api.calls('watch', 'Job')).toHaveLength(1);
  });

  it.each(['list', 'watch'] as const)('a %s that is never answered', async (verb) => {
    const api = await FakeApiServer.start();
    const watcher = startWatching(api.connection(), { repeat: false, timing: { answer: 1000 } });
    await watcher.synced;
    api.intercept = ({ path }) => path.endsWith('/pods') && api.calls(verb).length === 2;
    cut(api, verb === 'list' ? JSON.stringify({ type: 'ERROR', object: status(410) }) : '');
    await eventually(() => expect(api.calls(verb).length).toBeGreaterThan(1));
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.log.lines.join()).toContain('it sent nothing for 1s');
  });

  it('a proxy that cuts an idle connection, which is no failure', async () => {
    const api = await FakeApiServer.start();
    const watcher = startWatching(api.connection(), { timing: { answer: 1000 } });
    await watcher.synced;
    await sleep(1100);
    api.seizeWatches()[0].destroy();
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.log.lines).toEqual([]);
    expect(watcher.status().failures).toBe(0);
  });

  it('a rotated token', async () => {
    const api = await FakeApiServer.start();
    let token = 'first';
    api.intercept = ({ headers }, response) =>
      headers.authorization !== `Bearer ${token}` && reply(response, 401, status(401));
    const watcher = startWatching(
      api.connection(cachedCredentials(async () => ({ credentials: { token }, expiresAt: Infinity }))),
    );
    await watcher.synced;
    token = 'second';
    cut(api);
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.log.lines).toEqual([]);
  });

  it.each<[string, (api: FakeApiServer, response: any) => unknown]>([
    ['a page that breaks off', (_, response) => response.write('{"items":[', () => response.destroy())],
    ['a page that ends early', (_, response) => response.end('{"items":[')],
    ['a snapshot that expires between pages', (api) => (api.compact(), false)],
  ])('%s', async (_, fault) => {
    const api = await FakeApiServer.start();
    api.pageSize = 1;
    api.put(crashing('a'), crashing('b'), crashing('c'));
    api.intercept = ({ query }, response) =>
      query.continue && api.calls('list').length === 2 ? fault(api, response) : false;
    const watcher = startWatching(api.connection());
    await watcher.synced;
    expect(watcher.changes()).toEqual(['troubled a', 'troubled b', 'troubled c']);
  });
});

describe('makes no storm', () => {
  it.each<[string, Intercept]>([
    ['ends every watch at once', (_, response) => response.end()],
    [
      'answers every watch with 410',
      (_, response) => response.end(JSON.stringify({ type: 'ERROR', object: status(410) })),
    ],
  ])('when the server %s', async (_, fault) => {
    const api = await FakeApiServer.start();
    api.intercept = (request, response) => Boolean(request.query.watch) && fault(request, response);
    startWatching(api.connection(), { timing: { firstRetry: 40, longestRetry: MINUTE } });
    await eventually(() => expect(api.calls('watch').length).toBeGreaterThan(1));
    await sleep(600);
    // Seven pauses take at least 20 + 40 + … + 1280 ms.
    expect(api.calls('watch').length).toBeLessThan(8);
  });

  it('when the server asks for a pause', async () => {
    const api = await FakeApiServer.start();
    failNext(api, 1, (_, response) => reply(response, 429, status(429), { 'retry-after': '30' }));
    const watcher = startWatching(api.connection());
    await eventually(() => expect(watcher.log.lines.join()).toContain('"retryIn":"30s"'));
    expect(api.calls('list')).toHaveLength(1);
  });
});

describe('at the start', () => {
  it('names a cluster that cannot be reached', async () => {
    const api = await FakeApiServer.start();
    api.stop();
    const error = await startWatching(api.connection()).synced.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnavailableError);
    expect(error.message).toContain(`Cannot reach cluster prod at ${api.url}`);
  });

  it.each([
    ['list', 'pods', 'pods'],
    ['watch', 'jobs', 'jobs.batch'],
  ])('names a missing permission to %s %s', async (verb, resource, named) => {
    const api = await FakeApiServer.start();
    api.intercept = ({ path, query }, response) =>
      path.endsWith(resource) && (verb === 'watch') === 'watch' in query && reply(response, 403, status(403));
    const error = await startWatching(api.connection()).synced.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ForbiddenError);
    expect(error.message).toContain(`Not allowed to ${verb} ${named} on cluster prod`);
  });

  it.each([200, 302, 404])('refuses a %i from what is no API server', async (code) => {
    const api = await FakeApiServer.start();
    api.intercept = (_, response) => reply(response, code, '<html>Sign in to the guest network</html>');
    await expect(startWatching(api.connection()).synced).rejects.toThrow('that of a Kubernetes API server');
  });

  it('waits for a server that is only overloaded', async () => {
    const api = await FakeApiServer.start();
    api.put(crashing('web'));
    failNext(api, 4, (_, response) => reply(response, 503, status(503)));
    const watcher = startWatching(api.connection());
    await watcher.synced;
    expect(watcher.changes()).toEqual(['troubled web']);
  });
});

describe('workloads', () => {
  const ago = (minutes: number) => new Date(Date.now() - minutes * MINUTE).toISOString();
  const workload = (kind: string, name: string, status: object, metadata: object = {}) => ({
    kind,
    metadata: { namespace: 'shop', name, uid: name, ...metadata },
    spec: { replicas: 1 },
    status,
  });
  const refusal = { type: 'ReplicaFailure', status: 'True', lastTransitionTime: ago(5) };

  it('are reported while they lack pods, and not while they are well', async () => {
    const api = await FakeApiServer.start();
    const well = { replicas: 1, readyReplicas: 1 };
    api.put(...['Deployment', 'StatefulSet', 'ReplicaSet'].map((kind) => workload(kind, kind, well)));
    api.put(workload('Deployment', 'web', { conditions: [refusal] }));
    const watcher = startWatching(api.connection());
    await eventually(() => expect(watcher.status().seen).toBe(4));
    api.put(workload('Deployment', 'web', well));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web', 'recovered web']));
  });

  it("are not reported for a Job that its CronJob's other runs excuse", async () => {
    const api = await FakeApiServer.start();
    const runOf = (owner: string, name: string, status: object) =>
      workload('Job', name, status, {
        ownerReferences: [{ apiVersion: 'batch/v1', kind: 'CronJob', name: owner, uid: owner }],
      });
    const took = (minutes: number) => ({
      ...{ startTime: ago(200), completionTime: ago(200 - minutes) },
      conditions: [{ type: 'Complete', status: 'True' }],
    });
    const going = { active: 1, startTime: ago(30) };
    api.put(runOf('quick', 'hung', going), runOf('slow', 'long', going), runOf('new', 'first', going));
    api.put(runOf('quick', 'quick-0', took(1)), runOf('slow', 'slow-0', took(20)));
    const watcher = startWatching(api.connection());
    await eventually(() => expect(watcher.changes()).toEqual(['troubled hung']));
  });

  it('that may not be watched are named once, and pods are still watched', async () => {
    const api = await FakeApiServer.start();
    api.intercept = ({ path }, response) => !/\/(?:pods|jobs)$/.test(path) && reply(response, 403, status(403));
    const watcher = startWatching(api.connection());
    await eventually(() => expect(watcher.log.lines).toEqual([expect.stringMatching(/^warn: cannot see cronjobs, /)]));
    api.put(crashing('web'));
    await eventually(() => expect(watcher.changes()).toEqual(['troubled web']));
    expect(watcher.status().inSync).toBe(true);
  });

  it('names them in one line, though one refusal comes late', async () => {
    const api = await FakeApiServer.start();
    api.intercept = ({ path }, response) => {
      if (/\/(?:pods|jobs)$/.test(path)) return false;
      setTimeout(() => reply(response, 403, status(403)), path.endsWith('/replicasets') ? 1200 : 0);
      return true;
    };
    const watcher = startWatching(api.connection());
    await eventually(() => expect(watcher.log.lines).toEqual([expect.stringMatching(/cronjobs, .* replicasets, /)]));
  });
});
