import * as z from 'zod';
import { evidenceLineSchema } from './diagnosis.ts';
import { incidentSummarySchema } from './incident.ts';
import { fixSchema } from './remedy.ts';

const common = {
  version: z.literal(1),
  /** Unique, and sorts in the order in which notices were made. A repeated delivery has the same id. */
  id: z.string(),
  at: z.iso.datetime(),
};

export const incidentNoticeSchema = z.object({
  ...common,
  type: z.enum([
    'opened',
    'reopened',
    'would-act',
    'acted',
    'held',
    'gave-up',
    'resolved',
    'reminder',
    'fix-reminder',
    'approval-needed',
  ]),
  incident: incidentSummarySchema,
  /** Holds log lines only where the policy's `logs` lets them into notices. */
  lines: z.array(evidenceLineSchema),
  /** For `acted`: what was done. */
  actions: z.array(z.object({ action: z.string(), target: z.string(), description: z.string() })),
  /** The fixes that podmedic has made in the cluster, and that the workload's manifests lack. */
  fixesNotInSource: z.array(fixSchema).optional(),
  /** The incident has an outage cause, and its cluster is in a storm. */
  storm: z.boolean(),
  /** Every impact that the incident has had, and the one among them that it has for the first time now. */
  impacts: z.array(z.string()).optional(),
  newImpact: z.string().optional(),
  /** For links. Untrusted: the workload's Argo CD application, and the address in its `podmedic/runbook`. */
  application: z.string().optional(),
  runbook: z.string().optional(),
  /** Names picked by the policy or the workload, where `$default` stands for the defaults. Untrusted: they may name no destination. Empty: the defaults. */
  destinations: z.array(z.string()),
  /** For programs only: the incident is acknowledged, or people have heard enough of the same. */
  quiet: z.boolean(),
});
export type IncidentNotice = z.infer<typeof incidentNoticeSchema>;

/** About podmedic itself. */
export const systemNoticeSchema = z.object({
  ...common,
  type: z.literal('policies-rejected'),
  message: z.string(),
});

export const noticeSchema = z.discriminatedUnion('type', [incidentNoticeSchema, systemNoticeSchema]);
export type Notice = z.infer<typeof noticeSchema>;
