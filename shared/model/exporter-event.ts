// What the exporter puts on EventBridge. Exporters and functions are upgraded at different times, so every version keeps
// the fields of the one before, and a reader takes what it knows and passes over the rest.
import * as z from 'zod';
import { type Hint, hintSchema } from './hint.ts';
import { maybe } from './kubernetes/lenient.ts';

export const EXPORTER_EVENT_VERSION = 2;

/** Version 2 adds the kinds other than Pod and Job. Functions that know only version 1 drop those, and read the rest. */
export const versionFor = (kind?: Hint['kind']): number =>
  kind === undefined || kind === 'Pod' || kind === 'Job' ? 1 : 2;

/** The cluster is in the source because that is the one field of an event that IAM can pin to a role. */
export const EXPORTER_SOURCE_PREFIX = 'podmedic.exporter/';
export const exporterSource = (cluster: string): string => EXPORTER_SOURCE_PREFIX + cluster;

export const EXPORTER_DETAIL_TYPES = { trouble: 'Trouble Report', heartbeat: 'Exporter Heartbeat' } as const;

export const CHANGES = ['troubled', 'changed', 'recovered', 'gone'] as const;
export type StatusChange = (typeof CHANGES)[number];

const version = z.int().describe('Fields are added from one version to the next, and never changed or removed.');

export const troubleDetailSchema = z.looseObject({
  version,
  change: z.enum(CHANGES).describe('The latest change. Changes that wait to be sent are merged.'),
  kind: hintSchema.shape.kind,
  namespace: hintSchema.shape.namespace,
  name: hintSchema.shape.name,
  uid: hintSchema.shape.uid,
  owner: z
    .object({
      apiVersion: z.string(),
      kind: z.string(),
      name: z.string(),
      uid: z.string(),
      controller: z.boolean().optional(),
    })
    .optional()
    .describe('The direct owner.'),
  symptom: z.string().optional().describe('The worst symptom. Absent once the object has recovered or is gone.'),
  container: z.string().optional(),
  restarts: z.int().optional(),
  since: z.string().optional().describe('When the trouble began, in ISO 8601.'),
  fingerprint: z.string().optional().describe('Stays the same while only the restarts of a crash loop change.'),
  mostRestarts: z.int().optional().describe('The most restarts of any container in trouble.'),
});
export type TroubleDetail = z.infer<typeof troubleDetailSchema>;

export const heartbeatDetailSchema = z.looseObject({
  version,
  namespace: z.string().describe("The exporter's own namespace."),
  name: z.string().describe("The exporter's own pod."),
  troubled: z.int().describe('Objects that are in trouble now.'),
  queued: z.int().describe('Reports that wait to be sent.'),
});
export type HeartbeatDetail = z.infer<typeof heartbeatDetailSchema>;

export type ExporterEvent =
  | { readonly type: 'hint'; readonly cluster: string; readonly hint: Hint }
  | { readonly type: 'heartbeat'; readonly cluster: string }
  /** A replay from an archive, or something that only a later version knows. Drop it. */
  | { readonly type: 'ignored'; readonly cluster: string; readonly reason: string }
  /** No version of the exporter sends this. It belongs in the dead-letter queue. */
  | { readonly type: 'malformed'; readonly reason: string };

const envelopeSchema = z.object({
  source: z
    .string()
    .startsWith(EXPORTER_SOURCE_PREFIX)
    .min(EXPORTER_SOURCE_PREFIX.length + 1),
  'detail-type': z.string(),
  'replay-name': z.string().optional(),
  detail: z.looseObject({ version: maybe(z.number()) }),
});

/** Only the object's identity is needed. A UID or an owner that cannot be read just saves no work. */
const anyVersionSchema = hintSchema.extend({
  kind: hintSchema.shape.kind.default('Pod'),
  uid: maybe(hintSchema.shape.uid),
  owner: maybe(hintSchema.shape.owner),
});

/** An older exporter sends no fingerprint, and all its hints count as news. */
const statusSchema = z
  .object({ change: z.string(), fingerprint: z.string().max(64), symptom: z.string(), mostRestarts: z.int() })
  .transform(({ change, mostRestarts, ...rest }) => ({
    ...rest,
    restarts: mostRestarts,
    isFollowUp: change === 'changed',
  }));

/** Reads an event as EventBridge delivers it, from an exporter of any version. */
export function readExporterEvent(event: unknown): ExporterEvent {
  const envelope = envelopeSchema.safeParse(event);
  if (!envelope.success) return { type: 'malformed', reason: problemsOf(envelope.error) };
  const { source, 'detail-type': detailType, 'replay-name': replay, detail } = envelope.data;
  const cluster = source.slice(EXPORTER_SOURCE_PREFIX.length);
  if (replay !== undefined) return { type: 'ignored', cluster, reason: 'it is a replay from an archive' };
  if (detailType === EXPORTER_DETAIL_TYPES.heartbeat) return { type: 'heartbeat', cluster };

  const hint = detailType === EXPORTER_DETAIL_TYPES.trouble ? anyVersionSchema.safeParse(detail) : undefined;
  const status = statusSchema.safeParse(detail).data;
  if (hint?.success) return { type: 'hint', cluster, hint: { ...hint.data, ...(status && { status }) } };
  if ((detail.version ?? 0) > EXPORTER_EVENT_VERSION) {
    return { type: 'ignored', cluster, reason: 'it comes from a newer exporter; upgrade the functions' };
  }
  return {
    type: 'malformed',
    reason: hint ? problemsOf(hint.error) : 'detail-type is not one that the exporter sends',
  };
}

const problemsOf = (error: z.ZodError): string =>
  error.issues.map(({ path, message }) => `${path.join('.') || 'event'}: ${message}`).join('; ');
