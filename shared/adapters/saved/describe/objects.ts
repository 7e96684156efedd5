// From descriptions to the objects that they describe, as far as the text shows them.
import { latest } from '../../../diagnosis/containers.ts';
import { before, type Dated, type Description, type Made } from './description.ts';
import type { Paste } from './paste.ts';
import { containerPathOf, podIn } from './pod.ts';
import { describedAt, newestTimeIn } from './present.ts';
import { claimIn, endpointsIn, nodeIn, quotaIn, serviceIn, storageClassIn, volumeIn } from './surroundings.ts';
import { cronJobIn, daemonSetIn, deploymentIn, jobIn, replicaSetIn, statefulSetIn } from './workloads.ts';

const READERS: Readonly<Partial<Record<Description['kind'], (described: Dated) => Made>>> = {
  Pod: podIn,
  Deployment: deploymentIn,
  ReplicaSet: replicaSetIn,
  ReplicationController: replicaSetIn,
  StatefulSet: statefulSetIn,
  DaemonSet: daemonSetIn,
  Job: jobIn,
  CronJob: cronJobIn,
  Node: nodeIn,
  Service: serviceIn,
  Endpoints: endpointsIn,
  PersistentVolumeClaim: claimIn,
  PersistentVolume: volumeIn,
  StorageClass: storageClassIn,
  ResourceQuota: quotaIn,
};

/** Newest first, so that of two with one age the later row counts. */
function eventsOf(described: Dated): Made[] {
  const { kind, fields, events } = described;
  const [namespace, name = ''] = [fields.text('Namespace'), fields.text('Name')];
  if (kind === 'Node') return [];
  return events.toReversed().map((row, place) => ({
    kind: 'Event',
    metadata: { namespace, name: `${kind}.${name}.${place}` },
    involvedObject: {
      kind,
      namespace,
      name,
      fieldPath: row.fieldPath ?? (kind === 'Pod' ? containerPathOf(row, fields) : undefined),
    },
    ...{ type: row.type, reason: row.reason, message: row.message, count: row.count },
    firstTimestamp: before(described, row.firstAge),
    lastTimestamp: before(described, row.age ?? 0),
  }));
}

/** A pod that has no node has no time of its own. Its owner's Event, or a table, says how old it is. */
function podAgesIn({ descriptions, podAges }: Paste): Map<string, number | undefined> {
  const made = descriptions.flatMap(({ events }) =>
    events.flatMap(({ reason, message, age }) => {
      const name = reason === 'SuccessfulCreate' ? /^[Cc]reated? [Pp]od:? (\S{1,253})/.exec(message)?.[1] : undefined;
      return name === undefined ? [] : [[name, age] as const];
    }),
  );
  return new Map([...made, ...podAges]);
}

function presentIn({ descriptions, podAges }: Paste): number | undefined {
  return descriptions.reduce<number | undefined>(
    (known, one) =>
      latest(
        known,
        describedAt(one, one.kind === 'Pod' ? podAges.get(one.fields.text('Name') ?? '') : undefined),
        newestTimeIn(one),
      ),
    undefined,
  );
}

/** `fallback` is the present of text that holds no date at all. */
export function objectsIn(pastes: readonly Paste[], fallback: number): { objects: Made[]; present: number } {
  const presents = pastes.map(presentIn);
  const newest = presents.reduce((known, one) => latest(known, one), undefined) ?? fallback;
  const objects = pastes.flatMap((paste, place) => {
    const ages = podAgesIn(paste);
    // The Endpoints of a Service go first, as they are surer than its own line for them.
    const inOrder = paste.descriptions.toSorted(
      (a, b) => Number(b.kind === 'Endpoints') - Number(a.kind === 'Endpoints'),
    );
    return inOrder.flatMap((description) => {
      const { kind, fields } = description;
      const own = kind === 'Pod' ? describedAt(description, undefined) : undefined;
      const present = own === undefined ? (presents[place] ?? newest) : Math.max(own, newestTimeIn(description) ?? 0);
      const described = {
        ...description,
        present,
        age: kind === 'Pod' ? ages.get(fields.text('Name') ?? '') : undefined,
      };
      const endpoints =
        kind === 'Service' && fields.has('Endpoints') ? [{ kind: 'Endpoints', ...endpointsIn(described) }] : [];
      return [{ kind, ...READERS[kind]?.(described) }, ...endpoints, ...eventsOf(described)];
    });
  });
  return { objects, present: newest };
}
