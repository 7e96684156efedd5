// How each Write is put to the API server, and what its refusals mean.
import { randomBytes } from 'node:crypto';
import type { CoreV1Event, V1DeleteOptions, V1Eviction } from '@kubernetes/client-node';
import type { Plain } from '../../../model/plain.ts';
import type { Write, WriteResult } from '../../../model/ports/cluster.ts';
import type { Status } from './failures.ts';
import type { Address } from './paths.ts';
import type { ApiRequest } from './transport.ts';

export interface WriteRequest extends Pick<ApiRequest, 'method' | 'body' | 'contentType'> {
  /** As RBAC calls it. */
  readonly verb: string;
  readonly address: Address;
}

const PATCH_TYPES = { merge: 'application/merge-patch+json', strategic: 'application/strategic-merge-patch+json' };

export function requestFor(write: Write, address: Address, now: number): WriteRequest {
  const { namespace, name, uid } = write.target;
  const preconditions = { uid };
  switch (write.verb) {
    case 'delete': {
      const options = { preconditions, ...(write.force && { gracePeriodSeconds: 0 }) };
      return {
        verb: 'delete',
        method: 'DELETE',
        address,
        body: { apiVersion: 'v1', kind: 'DeleteOptions', ...options } satisfies Plain<V1DeleteOptions>,
      };
    }
    case 'evict':
      return {
        verb: 'create',
        method: 'POST',
        address: { ...address, subresource: 'eviction' },
        body: {
          apiVersion: 'policy/v1',
          kind: 'Eviction',
          metadata: { namespace, name },
          deleteOptions: { preconditions },
        } satisfies Plain<V1Eviction>,
      };
    case 'create':
      return { verb: 'create', method: 'POST', address: { ...address, name: undefined }, body: write.body };
    case 'patch': {
      // A patch has no preconditions, but a UID cannot be changed: naming one is refused by any object that has another.
      const { resourceVersion } = write;
      const metadata = {
        ...(write.body.metadata as object | undefined),
        uid,
        ...(resourceVersion && { resourceVersion }),
      };
      return {
        verb: 'patch',
        method: 'PATCH',
        address: { ...address, subresource: write.subresource },
        contentType: PATCH_TYPES[write.type],
        body: { ...write.body, metadata },
      };
    }
    case 'event':
      return {
        verb: 'create',
        method: 'POST',
        address: { apiVersion: 'v1', resource: 'events', namespace: namespace || 'default' },
        body: {
          apiVersion: 'v1',
          kind: 'Event',
          metadata: { name: `${name.slice(0, 200)}.${randomBytes(8).toString('hex')}` },
          involvedObject: write.target,
          type: write.type,
          reason: write.reason,
          message: write.message.slice(0, 1024),
          source: { component: 'podmedic' },
          reportingComponent: 'podmedic',
          firstTimestamp: new Date(now),
          lastTimestamp: new Date(now),
          count: 1,
        } satisfies Plain<CoreV1Event>,
      };
  }
}

/** What a refusal means, if the target is still the object that was meant. Undefined: the server is in trouble. */
export function resultOf(write: Write, { code, message, causes, genuine }: Status): WriteResult | undefined {
  if (!genuine) return undefined;
  // A webhook chooses its own status code, and one that is down gives 500.
  if (/admission webhook .* denied the request|failed calling webhook/.test(message)) {
    return { outcome: 'refused', message };
  }
  if (write.verb === 'evict' && (causes.includes('DisruptionBudget') || /disruption ?budget/i.test(message))) {
    return { outcome: 'disruption-budget', message };
  }
  if (write.verb === 'create' && code === 409) return { outcome: 'refused', message };
  if (code === 404) return { outcome: 'gone' };
  if (code === 409) return { outcome: 'conflict' };
  const passing = code === 401 || code === 408 || code === 429 || code >= 500;
  return passing ? undefined : { outcome: 'refused', message };
}
