// For `waitUntil: cleared`: what a workload waits on, and whether that has come back. It is all learnt from the API
// server and from other workloads. Nothing connects to an address.
import { latest } from '../../diagnosis/containers.ts';
import { hasEndpoints, serviceBehind } from '../../diagnosis/dependency.ts';
import type { Surroundings } from '../../diagnosis/surroundings.ts';
import { culpritOf } from '../../model/culprit.ts';
import type { PolicySet } from '../../model/policy.ts';
import type { Operation } from '../../model/ports/table.ts';
import { hasSettled, settlesAt } from '../../model/settled.ts';
import { DAY, SECOND } from '../../model/time.ts';
import { isLive, type Member, type Patient, signsOf } from '../../model/view.ts';
import { type Blocker, clusterPrefix } from '../../model/workload.ts';
import { safeLine } from '../../redaction/text.ts';
import type { ReadOptions } from '../options.ts';
import { clearedBlockers } from '../state/collections.ts';

const MOST_BLOCKERS = 10;

/** Other workloads look at least every minute, so an older mark has been seen by all that it concerns. */
const MARK_KEPT_FOR = DAY;

export interface BlockerReading {
  readonly blockers: readonly Blocker[];
  /** To tell other workloads of what this one has got past. */
  readonly marks: readonly Operation[];
}

interface Sources {
  readonly options: ReadOptions;
  readonly around: Surroundings;
  readonly now: number;
}

const isOutside = ({ key }: Pick<Blocker, 'key'>): boolean => key.startsWith('Address/') || key.startsWith('Registry/');

const markId = ({ cluster }: ReadOptions, { key }: Blocker): string => clusterPrefix(cluster.name) + key;

/** The key of what is in the patient's way right now. */
async function blockerOf({ diagnosis, ref }: Patient, { around }: Sources): Promise<string | undefined> {
  const { call, subcause } = diagnosis;
  const culprit = culpritOf(diagnosis.blame, ref);
  if (culprit?.kind === 'Registry') return `Registry/${culprit.name}`;
  if (culprit?.kind === 'ConfigMap' || subcause === 'no-endpoints' || subcause === 'no-such-service') {
    return culprit ? `${culprit.kind}/${culprit.namespace ?? ''}/${culprit.name}` : undefined;
  }
  if (!call?.host || diagnosis.isBlocked === false) return undefined;
  const service = await serviceBehind(call.host, ref.namespace, around);
  if (service && service.spec?.type !== 'ExternalName') {
    const { namespace, name } = service.metadata;
    return (await hasEndpoints(service, around)) === false ? `Service/${namespace}/${name}` : undefined;
  }
  const host = typeof service?.spec?.externalName === 'string' ? service.spec.externalName : call.host;
  // Each pod has a localhost of its own, and each namespace its own meaning for a name with no dot.
  return host.includes('.') && !host.startsWith('127.')
    ? `Address/${safeLine(host, 253)}:${call.port ?? ''}`
    : undefined;
}

async function clearedAtOf(blocker: Blocker, { options, around, now }: Sources): Promise<number | undefined> {
  const [kind, namespace = '', name = ''] = blocker.key.split('/');
  if (kind === 'Service') {
    const service = (await around.list('Service', { namespace }))?.find(({ metadata }) => metadata.name === name);
    return service && (await hasEndpoints(service, around)) ? (blocker.clearedAt ?? now) : undefined;
  }
  const changedAt = isOutside(blocker)
    ? (await clearedBlockers.get(options.table, markId(options, blocker)))?.data.clearedAt
    : await options.cluster.api.lastEdit('ConfigMap', namespace, name).catch(() => undefined);
  return (changedAt ?? 0) >= blocker.seenAt - SECOND ? changedAt : undefined;
}

/** When a pod of the revision that was stuck turned Ready, if it has settled since. */
function recoveredAt(
  { revision, seenAt }: Blocker,
  members: readonly Member[],
  settle: number,
  now: number,
): number | undefined {
  const settled = members.filter(
    (member) => member.revision === revision && isLive(member) && hasSettled(member, settle, now),
  );
  return latest(...settled.map((member) => settlesAt(member, 0)).filter((readyAt = 0) => readyAt > seenAt));
}

/** Reads nothing unless a policy waits. Every workload takes part then, as any may be the first to recover. */
export async function readBlockers(
  {
    patients,
    members,
    earlier,
    policies,
  }: { patients: readonly Patient[]; members: readonly Member[]; earlier: readonly Blocker[]; policies: PolicySet },
  sources: Sources,
): Promise<BlockerReading> {
  if (!policies.policies.some(({ then }) => then.some(({ waitUntil }) => waitUntil)))
    return { blockers: [], marks: [] };
  const { options, now } = sources;
  const known = new Map(earlier.map((blocker) => [`${blocker.revision} ${blocker.key}`, blocker]));
  for (const patient of patients) {
    const [key, { revision }] = [await blockerOf(patient, sources), patient];
    if (key !== undefined && !known.has(`${revision} ${key}`))
      known.set(`${revision} ${key}`, { key, revision, seenAt: now });
  }

  const [blockers, marks]: [Blocker[], Operation[]] = [[], []];
  for (const blocker of [...known.values()].slice(-MOST_BLOCKERS)) {
    const { settle } = policies.limits;
    const recovered = isOutside(blocker) ? recoveredAt(blocker, members, settle, now) : undefined;
    const clearedAt = await clearedAtOf(blocker, sources);
    if (recovered !== undefined && recovered > (clearedAt ?? 0)) {
      const mark = clearedBlockers.put(markId(options, blocker), { version: 1, clearedAt: recovered }, undefined, {
        expiresAt: now + MARK_KEPT_FOR,
      });
      marks.push({ ...mark, expect: undefined });
    }
    const isUnwell = (member: Member): boolean =>
      signsOf(member).length > 0 || (isLive(member) && !hasSettled(member, settle, now));
    if (members.some((member) => member.revision === blocker.revision && isUnwell(member))) {
      blockers.push({ ...blocker, clearedAt: latest(clearedAt, recovered) });
    }
  }
  return { blockers, marks: [...new Map(marks.map((mark) => [mark.id, mark])).values()] };
}
