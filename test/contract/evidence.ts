import { expect, it } from 'vitest';
import type { Evidence } from '../../shared/model/evidence.ts';
import type { EvidenceStore } from '../../shared/model/ports/evidence-store.ts';

export const someEvidence: Evidence = {
  version: 1,
  incident: '20260601-0a1b2c3d',
  cluster: 'test',
  savedAt: '2026-06-01T12:00:00.000Z',
  occasion: 'delete-pod',
  diagnosis: {
    symptom: 'crash-loop',
    cause: 'app-error',
    container: 'app',
    summary: 'app exits',
    since: '2026-06-01T11:50:00.000Z',
    restarts: 5,
    evidence: [],
  },
  objects: [{ kind: 'Pod', metadata: { name: 'web-1', namespace: 'shop', uid: 'u1' }, unknownField: { kept: true } }],
  events: [],
  logs: [{ pod: 'web-1', container: 'app', previous: 'Grüße\n\u001b[31m' }],
  notes: [],
};

export function evidenceContract(open: () => Promise<EvidenceStore>) {
  it('returns what was saved, whole, and says where it is', async () => {
    const store = await open();
    const key = `${someEvidence.incident}/20260601T120000000-abc.json`;
    await store.save(key, someEvidence);
    expect(await store.load(key)).toEqual(someEvidence);
    expect(store.locate(key)).toContain(key);
  });

  it('returns nothing for what was discarded, once or twice, and keeps the rest', async () => {
    const store = await open();
    for (const key of ['i/a.json', 'i/b.json']) await store.save(key, someEvidence);
    for (const key of ['i/a.json', 'i/a.json']) await store.discard(key);
    expect([await store.load('i/a.json'), await store.load('i/b.json')]).toEqual([undefined, someEvidence]);
  });

  it('returns nothing for evidence that is not there', async () => {
    expect(await (await open()).load('20260601-ffffffff/absent.json')).toBeUndefined();
  });
}
