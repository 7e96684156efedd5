// Follows one broken workload along the path, and stops at the first link that fails.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment } from '../../../shared/adapters/aws/deployment.ts';
import { KubernetesCluster } from '../../../shared/adapters/kubernetes/cluster.ts';
import { queue, receiptId, receipts } from '../../../shared/delivery/delivery-records.ts';
import { type Check, failed, passed, skipped, warned } from '../../../shared/deploy/cluster-checks.ts';
import { HEARTBEAT_INTERVAL } from '../../../shared/deploy/exporter-runtime.ts';
import { podTroubles } from '../../../shared/diagnosis/trouble.ts';
import { compactTime } from '../../../shared/engine/ids.ts';
import { heartbeatId, heartbeats, sweepId, sweeps } from '../../../shared/model/cluster-records.ts';
import type { Trouble } from '../../../shared/model/diagnosis.ts';
import type { IncidentRecord } from '../../../shared/model/incident.ts';
import type { Notice } from '../../../shared/model/notice.ts';
import { incidentRecords, notices, workloads } from '../../../shared/model/records.ts';
import { instantOf, SECOND } from '../../../shared/model/time.ts';
import { clusterPrefix, type Workload } from '../../../shared/model/workload.ts';

export interface Trail {
  readonly deployment: Deployment;
  readonly api: KubernetesCluster;
  readonly cluster: string;
  readonly namespace: string;
  readonly kind: string;
  readonly name: string;
  /** How long each link gets. */
  readonly patience: number;
  readonly signal: AbortSignal;
}

/** Undefined if it has not come in time. */
async function awaited<T>({ patience, signal }: Trail, look: () => Promise<T | undefined>): Promise<T | undefined> {
  const until = Date.now() + patience;
  for (;;) {
    const found = await look();
    if (found !== undefined || Date.now() > until) return found;
    await sleep(2 * SECOND, undefined, { signal });
  }
}

async function troubleOf({ api, namespace, name }: Trail): Promise<string | undefined> {
  const pods = await api.list('Pod', { namespace, labelSelector: `app=${name}` });
  const isBroken = ({ symptom }: Trouble): boolean => symptom === 'crash-loop' || symptom === 'image-pull';
  return pods.flatMap((pod) => podTroubles(pod, Date.now() + api.clockSkew())).find(isBroken)?.symptom;
}

async function recordOf({
  deployment: { table },
  cluster,
  namespace,
  kind,
  name,
}: Trail): Promise<Workload | undefined> {
  const all = await workloads.list(table, `${clusterPrefix(cluster)}${namespace}/`);
  return all.find(({ data: { scope } }) => scope.kind === kind && scope.name === name)?.data;
}

/** A sweep finds the same trouble, so being seen proves the exporter only if no sweep has run since `since`. */
async function exporterLink(
  { deployment: { table }, cluster }: Trail,
  wasSeen: boolean,
  since: number,
): Promise<Check> {
  const [heartbeat, sweep] = await Promise.all([
    heartbeats.get(table, heartbeatId(cluster)),
    sweeps.get(table, sweepId(cluster)),
  ]);
  const wasSwept =
    [sweep?.data.startedAt, sweep?.data.finishedAt].some((time) => (instantOf(time) ?? 0) >= since) ||
    sweep?.data.cursor !== undefined;
  if (wasSeen && !wasSwept) return passed('exporter', 'it reported the trouble');
  if (Date.now() - (instantOf(heartbeat?.data.at) ?? 0) > 2 * HEARTBEAT_INTERVAL) {
    return failed(
      'exporter',
      'no heartbeat of it has come through the bus lately',
      "read the exporter's log and its /readyz",
    );
  }
  return wasSeen
    ? warned('exporter', 'it is alive, but a sweep may have been the one to find the trouble', 'run the drill again')
    : skipped('exporter', 'its heartbeats arrive, so the bus works');
}

async function incidentOf(trail: Trail): Promise<IncidentRecord | undefined> {
  const [id] = (await recordOf(trail))?.incidents ?? [];
  return id === undefined ? undefined : (await incidentRecords.get(trail.deployment.table, id))?.data;
}

async function evidenceLink(trail: Trail): Promise<Check> {
  const key = await awaited(trail, async () => (await incidentOf(trail))?.evidence[0]?.key);
  const { evidence } = trail.deployment;
  return key !== undefined && (await evidence.load(key))
    ? passed('evidence', evidence.locate(key))
    : failed(
        'evidence',
        'none was saved',
        "read the remediate function's log; it needs the bucket, and its key if it has one",
      );
}

/** Where a notice about the incident still is, if anywhere. */
async function whereItWaits(
  { deployment: { table } }: Trail,
  { id, openedAt }: IncidentRecord,
): Promise<string | undefined> {
  const isAbout = (notice: Notice): boolean => 'incident' in notice && notice.incident.id === id;
  if ((await notices.list(table)).some(({ data }) => isAbout(data))) return 'EventBridge has not taken it';
  const receipt = (await table.list(receipts.name, receiptId(''))).at(-1)?.id ?? '';
  if (receipt < receiptId(compactTime(Date.parse(openedAt) - 5 * SECOND)))
    return 'the notify function has not taken it';
  const waiting = (await queue.list(table, 'queue/')).filter(({ data }) => isAbout(data.notice));
  const names = [...new Set(waiting.map((entry) => entry.id.split('/')[1]))];
  return names.length > 0 ? `it has not been delivered to ${names.join(', ')}` : undefined;
}

async function noticeLink(trail: Trail, incident: IncidentRecord): Promise<Check> {
  const isOut = await awaited(trail, async () =>
    (await whereItWaits(trail, incident)) === undefined ? true : undefined,
  );
  return isOut
    ? passed('notice', "the stack's topic and each destination for it have taken it")
    : failed('notice', (await whereItWaits(trail, incident)) ?? 'it was late', "read the notify function's log");
}

function whatWasDone({ attempts: [attempt], wouldDo, held }: IncidentRecord): string {
  if (attempt) return `it went on to ${attempt.description}`;
  if (wouldDo !== undefined) return `it would ${wouldDo}`;
  return held ? `it is held: ${held.reason}` : 'it only notifies';
}

export async function* follow(trail: Trail): AsyncGenerator<Check> {
  const since = Date.now();
  // A policy may have dealt with the pod between two looks.
  const symptom = await awaited(trail, async () => (await troubleOf(trail)) ?? (await incidentOf(trail))?.symptom);
  if (symptom === undefined) {
    yield failed(
      'pod',
      'it has not got as far as failing',
      "see to it that a new namespace may run a pod with the exporter's image",
    );
    return;
  }
  yield passed('pod', `it is in trouble: ${symptom}`);

  const wasSeen = (await awaited(trail, () => recordOf(trail))) !== undefined;
  const exporter = await exporterLink(trail, wasSeen, since);
  yield exporter;
  if (!wasSeen) {
    if (exporter.status !== 'fail')
      yield failed('function', 'it has recorded nothing', "read the remediate function's log, and the exporter's");
    return;
  }
  yield passed('function', 'it read the workload from the cluster');

  const incident = await awaited(trail, () => incidentOf(trail));
  if (!incident) {
    const reason = (await recordOf(trail))?.unhandled?.reason ?? 'no incident was opened';
    yield failed(
      'policy',
      reason,
      'add a last policy for the namespaces podmedic-drill-*, with "then: {action: notify}"',
    );
    return;
  }
  yield passed(
    'policy',
    `${incident.policy} opened ${incident.id} for ${incident.cause}, and ${whatWasDone(incident)}`,
  );
  yield await evidenceLink(trail);
  yield await noticeLink(trail, incident);
}
