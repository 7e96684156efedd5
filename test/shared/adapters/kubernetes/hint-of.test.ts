import { expect, it } from 'vitest';
import { hintOf } from '../../../../shared/adapters/kubernetes/watch/hint-of.ts';

it('leaves out of a hint an owner reference that is too long to be a real one', () => {
  const ownerIn = (name: string) => {
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: 'u' }];
    return hintOf('Pod', { metadata: { namespace: 'shop', name: 'web', uid: 'p', ownerReferences } }).owner?.name;
  };
  expect(ownerIn('a'.repeat(253))).toHaveLength(253);
  expect(ownerIn('a'.repeat(1_000_000))).toBeUndefined();
});
