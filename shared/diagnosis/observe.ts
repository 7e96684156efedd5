import type {
  ContainerLogs,
  ControllerObservation,
  JobObservation,
  PodObservation,
  Relatives,
  Trouble,
} from '../model/diagnosis.ts';
import { messageOf } from '../model/errors.ts';
import type { Controller, Job } from '../model/kubernetes/controller.ts';
import type { KubeEvent } from '../model/kubernetes/event.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import type { ClusterReader } from '../model/ports/cluster.ts';
import { MINUTE } from '../model/time.ts';
import { safeLine } from '../redaction/text.ts';
import { containersOf, isDone, lastExitOf, type PodContainer, timeOf } from './containers.ts';
import { refusedAmong } from './diagnose-controller.ts';
import { witnessTo } from './diagnose-job.ts';
import { podTroubles } from './trouble.ts';

/** The kubelet and `cluster-info dump` give these as if they were the log. */
const NOT_A_LOG =
  /^(?:unable to retrieve container logs for |Request log error: |(?:Error: )?Error from server\b|failed to try resolving symlinks in path )[^\n]*\n?$/i;

/** A node that restarted a container more recently than the longest back-off is alive. */
const SIGN_OF_LIFE = 6 * MINUTE;

async function noting<T>(notes: string[], what: string, read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    notes.push(safeLine(`Could not read ${what}: ${messageOf(error)}`, 400));
    return undefined;
  }
}

export async function eventsOf(reader: ClusterReader, kind: string, { metadata }: KubeObject): Promise<KubeEvent[]> {
  const { namespace, name, uid, annotations } = metadata;
  // StatefulSet pods reuse names. A static pod's Events carry the UID that the kubelet gave it, not its mirror's.
  const id = annotations?.['kubernetes.io/config.mirror'] ?? uid;
  const fieldSelector = id ? `involvedObject.uid=${id}` : `involvedObject.kind=${kind},involvedObject.name=${name}`;
  return reader.list('Event', { namespace, fieldSelector });
}

function containersToRead(pod: Pod, troubles: readonly Trouble[]): PodContainer[] {
  const named = new Set(troubles.map(({ container }) => container));
  const heldOpen = troubles.some(({ symptom }) => symptom === 'job-stalled');
  const wholePod = troubles.some(({ symptom }) => symptom === 'terminating' || symptom === 'failed');
  return containersOf(pod).filter((container) => {
    const { name, role, status } = container;
    if (!status.state?.running && !lastExitOf(status) && !status.restartCount) return false;
    return named.has(name) || (role === 'main' && (wholePod || (heldOpen && isDone(pod, container))));
  });
}

async function logsOf(
  reader: ClusterReader,
  pod: Pod,
  { name, status }: PodContainer,
  notes: string[],
): Promise<ContainerLogs> {
  const read = async (previous: boolean): Promise<string | undefined> => {
    const log = await noting(notes, `the ${previous ? 'previous ' : ''}log of ${name}`, () =>
      reader.logs(pod.metadata, name, previous),
    );
    return log === undefined || NOT_A_LOG.test(log) ? undefined : log;
  };
  const [current, previous] = await Promise.all([read(false), lastExitOf(status) ? read(true) : undefined]);
  return { container: name, ...(current !== undefined && { current }), ...(previous !== undefined && { previous }) };
}

function nodeMatters(pod: Pod, troubles: readonly Trouble[], now: number): boolean {
  if (troubles.every(({ symptom }) => ['failed', 'job-failed', 'recurring-crash'].includes(symptom))) return false;
  if (troubles.some(({ symptom }) => symptom === 'terminating')) return true;
  return !containersOf(pod).some(({ status }) => now - (timeOf(lastExitOf(status)?.finishedAt) ?? 0) < SIGN_OF_LIFE);
}

/** Reads what the diagnosis of a pod needs. What cannot be read becomes a note; this never throws. */
export async function observePod(
  reader: ClusterReader,
  pod: Pod,
  now: number,
  suspicions: readonly Trouble[] = [],
): Promise<PodObservation> {
  const notes: string[] = [];
  const troubles = [...podTroubles(pod, now), ...suspicions];
  const nodeName = nodeMatters(pod, troubles, now) ? pod.spec?.nodeName : undefined;
  const [events = [], logs, node] = await Promise.all([
    noting(notes, 'Events', () => eventsOf(reader, 'Pod', pod)),
    Promise.all(containersToRead(pod, troubles).map((container) => logsOf(reader, pod, container, notes))),
    nodeName
      ? noting(notes, 'the Node', async () => (await reader.get('Node', '', nodeName)) ?? ('deleted' as const))
      : undefined,
  ]);
  return { pod, events, logs, ...(node && { node }), notes: notes.sort() };
}

/** What a Job or a controller is examined for, and beside what. */
export interface Inquiry {
  readonly suspicions: readonly Trouble[];
  readonly relatives: Relatives;
  readonly now: number;
}

export async function observeJob(reader: ClusterReader, job: Job, inquiry?: Inquiry): Promise<JobObservation> {
  const notes: string[] = [];
  const [suspicion] = inquiry?.suspicions ?? [];
  const found = inquiry && suspicion && witnessTo(job, suspicion, inquiry.relatives, inquiry.now);
  const [events = [], witness] = await Promise.all([
    noting(notes, 'Events', () => eventsOf(reader, 'Job', job)),
    found && observePod(reader, found.pod, inquiry.now, [found.trouble]),
  ]);
  return { job, events, witness, relatives: inquiry?.relatives, notes: [...notes, ...(witness?.notes ?? [])] };
}

export async function observeController(
  reader: ClusterReader,
  controller: Controller,
  { relatives, now }: Inquiry,
): Promise<ControllerObservation> {
  const notes: string[] = [];
  const asking = refusedAmong(controller, relatives, now) ?? controller;
  const events = await noting(notes, 'Events', () => eventsOf(reader, asking.kind ?? '', asking));
  return { controller, relatives, events: events ?? [], notes };
}
