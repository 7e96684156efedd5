// Waits for the exporter, and says why if it does not come up.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { exporterPodLabels } from '../../shared/deploy/exporter-manifests.ts';
import { exporterName } from '../../shared/deploy/names.ts';
import { selectorOf } from '../../shared/deploy/objects.ts';
import { diagnosePod } from '../../shared/diagnosis/diagnose.ts';
import { observePod } from '../../shared/diagnosis/observe.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import type { Controller } from '../../shared/model/kubernetes/controller.ts';
import { conditionOf } from '../../shared/model/kubernetes/meta.ts';
import { isReady, type Pod } from '../../shared/model/kubernetes/pod.ts';
import { SECOND } from '../../shared/model/time.ts';
import { safeLine } from '../../shared/redaction/text.ts';
import { LAST_CALL, PAUSE, type Session } from './session.ts';

const replicas = z.number().default(0);
const countsSchema = z.object({ replicas, updatedReplicas: replicas, availableReplicas: replicas });

function isRolledOut(deployment: Controller | undefined): boolean {
  if (deployment?.status?.observedGeneration !== deployment?.metadata.generation) return false;
  const counts = countsSchema.safeParse(deployment?.status).data;
  return counts !== undefined && counts.availableReplicas > 0 && counts.replicas === counts.updatedReplicas;
}

const CREDENTIAL_VARIABLES = {
  irsa: 'AWS_WEB_IDENTITY_TOKEN_FILE',
  'pod-identity': 'AWS_CONTAINER_CREDENTIALS_FULL_URI',
};
const containersSchema = z.array(z.object({ env: z.array(z.object({ name: z.string() })).default([]) }));

function hasCredentials({ installation }: Session, pod: Pod): boolean {
  const containers = containersSchema.safeParse(pod.spec?.containers).data ?? [];
  return containers.some(({ env }) => env.some(({ name }) => name === CREDENTIAL_VARIABLES[installation.identity]));
}

/** Newest first. */
async function unreadyPods({ api, installation: { namespace, deployment } }: Session): Promise<Pod[]> {
  const pods = await api.reader.list('Pod', { namespace, labelSelector: selectorOf(exporterPodLabels(deployment)) });
  return pods
    .filter((pod) => pod.metadata.deletionTimestamp === undefined && !isReady(pod))
    .sort((a, b) => (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''));
}

const MOST_REPLACEMENTS = 4;
const TIME_TO_START = 30 * SECOND;

/**
 * EKS injects credentials when a pod is created, and only once it has heard of the service account or the association.
 * A pod that came a moment too soon never gets them, however often it restarts.
 */
function cameTooSoon(session: Session, pod: Pod): boolean {
  const { state, restartCount = 0 } = pod.status?.containerStatuses?.[0] ?? {};
  const ranFor = Date.now() - Date.parse(state?.running?.startedAt ?? '');
  return !hasCredentials(session, pod) && (restartCount > 0 || ranFor > TIME_TO_START);
}

interface Explanation {
  readonly text: string;
  /** False if it only says that nothing has happened yet, or that we cannot tell. */
  readonly saysWhy: boolean;
}

const inconclusive = (text: string): Explanation => ({ text, saysWhy: false });

async function explainPod(session: Session, pod: Pod): Promise<Explanation> {
  const { reader } = session.api;
  const now = Date.now() + reader.clockSkew();
  const [diagnosis] = diagnosePod(await observePod(reader, pod, now), now);
  const known = diagnosis !== undefined && diagnosis.cause !== 'unknown';
  const log = (await reader.logs(pod.metadata, 'exporter', false).catch(() => undefined))?.trim();
  const lines = log ? log.split('\n').slice(-2) : (diagnosis?.evidence.slice(0, 2).map(({ text }) => text) ?? []);
  const text = [
    `Pod ${pod.metadata.name} is not Ready.`,
    ...(known ? [`${diagnosis.cause}: ${diagnosis.summary} ${diagnosis.advice}`] : []),
    ...(log !== undefined && !hasCredentials(session, pod)
      ? [`EKS gave it no ${session.installation.identity} credentials.`]
      : []),
    ...(lines.length > 0 ? [`Last seen: ${safeLine(lines.join(' | '), 900)}`] : []),
  ].join(' ');
  return { text, saysWhy: known || Boolean(log) };
}

async function explain(session: Session, deployment: Controller | undefined): Promise<Explanation> {
  const refused = deployment && conditionOf(deployment, 'ReplicaFailure')?.message;
  if (refused !== undefined) return { text: `Its pod was refused: ${safeLine(refused, 900)}`, saysWhy: true };
  const [pod] = await unreadyPods(session);
  return pod ? explainPod(session, pod) : inconclusive('Its Deployment has made no new pod.');
}

export async function awaitExporter(session: Session): Promise<void> {
  const { api, installation, deadline, log } = session;
  const { cluster, namespace } = installation;
  const name = exporterName(installation.deployment);
  let deployment: Controller | undefined;
  let replacements = 0;
  let replaced: Explanation | undefined;
  do {
    try {
      deployment = await api.reader.get('Deployment', namespace, name);
      if (isRolledOut(deployment)) return;
      const early = (await unreadyPods(session)).find((pod) => cameTooSoon(session, pod));
      if (early && replacements++ < MOST_REPLACEMENTS) {
        // Its log goes with it, and time may run out before the next pod has one.
        replaced = await explainPod(session, early).catch(() => replaced);
        log.warn('replacing a pod that got no AWS credentials', { pod: early.metadata.name });
        await api.delete({ apiVersion: 'v1', kind: 'Pod' }, early.metadata);
      }
    } catch (error) {
      log.warn('cannot see the exporter', { reason: messageOf(error) });
    }
    await sleep(PAUSE);
  } while (Date.now() < deadline - LAST_CALL);

  const latest = await explain(session, deployment).catch((error: unknown) => inconclusive(messageOf(error)));
  const reason = replaced && !latest.saysWhy ? `${replaced.text} (Since it was replaced: ${latest.text})` : latest.text;
  throw new UserError(`The exporter (${namespace}/${name}) did not come up in the cluster ${cluster}. ${reason}`);
}
