import { expect, it } from 'vitest';
import { scanPage } from '../../../../shared/adapters/kubernetes/watch/scan.ts';
import { FakeApiServer } from '../../../support/kubernetes/fake-api-server.ts';
import { crashingStatus, creatingStatus, realisticJob, realisticPod } from '../../../support/kubernetes/pods.ts';

async function setup() {
  const api = await FakeApiServer.start();
  api.pageSize = 2;
  api.put(
    realisticPod('a', crashingStatus()),
    realisticPod('b'),
    realisticPod('c', creatingStatus()),
    realisticPod('d'),
  );
  api.put(realisticJob('stalled'), realisticJob('busy', { active: 1 }));
  const [troubled, healthy] = [[] as string[], [] as string[]];
  const connection = api.connection();
  const scan = (kind: 'Pod' | 'Job', continueToken?: string) =>
    scanPage(connection, kind, {
      continueToken,
      now: Date.now(),
      onTrouble: ({ name }) => troubled.push(name),
      onHealthyPod: ({ metadata }) => healthy.push(metadata.name),
    });
  return { api, scan, troubled, healthy };
}

it('sorts each page into troubled and healthy, over one connection', async () => {
  const { api, scan, troubled, healthy } = await setup();
  const { continueToken } = await scan('Pod');
  expect([troubled, healthy]).toEqual([['a'], ['b']]);
  expect(await scan('Pod', continueToken)).toEqual({});
  expect(await scan('Job')).toEqual({});
  expect([troubled, healthy]).toEqual([
    ['a', 'c', 'stalled'],
    ['b', 'd'],
  ]);
  expect(new Set(api.requests.map(({ port }) => port)).size).toBe(1);
});

it('goes on from the same place when its snapshot has expired', async () => {
  const { api, scan, troubled } = await setup();
  const { continueToken } = await scan('Pod');
  api.compact();
  expect(await scan('Pod', continueToken)).toEqual({});
  expect(troubled).toEqual(['a', 'c']);
});
