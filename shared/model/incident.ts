import * as z from 'zod';
import { ACTIONS, touchesCluster } from './action-traits.ts';
import { approvalSchema } from './approval.ts';
import { culpritSchema } from './culprit.ts';
import type { DeepReadonly } from './deep-readonly.ts';
import { evidenceLineSchema } from './diagnosis.ts';
import { storedHoldSchema } from './hold.ts';
import { healthSchema } from './impact.ts';
import { type ObjectRef, objectRefSchema } from './kubernetes/meta.ts';
import { MODES } from './policy.ts';
import { type Fix, fixSchema } from './remedy.ts';
import { triggerSchema } from './trigger.ts';

const timestamp = z.iso.datetime();

/** What one pass of the engine looks at: a top owner, or the pods that a policy's `groupBy` joins. */
export const scopeSchema = objectRefSchema.extend({
  groupLabels: z.record(z.string(), z.string()).optional(),
  /** The pods that this pod owns, such as a Spark driver's executors, and not the pod itself. */
  dependents: z.literal(true).optional(),
});
export type Scope = z.infer<typeof scopeSchema>;

/** A scope, and the built-in controller by which a hint led to it. A custom owner does not say which ones it has. */
export type Lead = Scope & { readonly through?: ObjectRef };

/** A reversible change, such as of the `replicas`. With the field `revision`, its values are revision hashes. */
export const changeSchema = z.object({
  field: z.string(),
  from: z.union([z.string(), z.number(), z.boolean()]),
  to: z.union([z.string(), z.number(), z.boolean()]),
});
export type Change = z.infer<typeof changeSchema>;

const patchSchema = z.record(z.string(), z.unknown());

/** One fix, and the patch that takes back that fix alone. */
export const fixStepSchema = z.object({ name: z.string(), summary: z.string(), revert: patchSchema });

export const attemptSchema = z.object({
  id: z.string(),
  policy: z.string(),
  action: z.enum(ACTIONS),
  /** The action of the policy's step, where that is another. A failure counts against it. */
  partOf: z.enum(ACTIONS).optional(),
  cause: z.string(),
  target: objectRefSchema,
  /** What is done, as in "force-delete Pod/web-1". */
  description: z.string(),
  /** `moot`: the workload was deleted, replaced or stopped before the attempt could be judged. */
  state: z.enum(['acting', 'verifying', 'helped', 'failed', 'moot']),
  startedAt: timestamp,
  /** When it was last taken up after a break. A step's wait for the cluster counts from here. */
  resumedAt: timestamp.optional(),
  /** The id of the request on which a person approved it. */
  approval: z.string().optional(),
  /** When its last write had landed. */
  actedAt: timestamp.optional(),
  endedAt: timestamp.optional(),
  /** The key of the evidence that was saved for it, until that makes room for later evidence. */
  evidence: z.string().optional(),
  force: z.boolean().optional(),
  finalizers: z.array(z.string()).optional(),
  /** Other objects that the action reads or writes: a Job's stuck pods, or the revision to return to. */
  related: z.array(objectRefSchema).default([]),
  /** How to know the target's replacement: it is newer than `after`, or as new and not among `known`. */
  replacement: z
    .object({
      after: z.number(),
      known: z.array(z.string()),
      revision: z.string().optional(),
      name: z.string().optional(),
      node: z.string().optional(),
      uid: z.string().optional(),
    })
    .optional(),
  /** Of the target when the action was decided on. Another one means that somebody has edited it since. */
  generation: z.number().optional(),
  change: changeSchema.optional(),
  /** What it does to the pod template, or stands in for, together with the fixes that it builds on. */
  fix: fixSchema.optional(),
  /** How to get back from a fix to the template as it was, and to the change note that it had. */
  original: z.object({ patch: patchSchema, note: z.string().nullable(), steps: z.array(fixStepSchema) }).optional(),
  /** The revision by whose pods it is judged. That of a fix is known once the controller has made it. */
  revision: z.string().optional(),
  /** For a resize: the limit that the template gives the container, and the one that it gets, in bytes. */
  resize: z.object({ container: z.string(), base: z.number(), to: z.number() }).optional(),
  /** The Job that it makes, in the target's namespace. */
  creates: z.object({ name: z.string(), lineage: z.string() }).optional(),
  /** When its change is to end. */
  until: timestamp.optional(),
  /** The attempt that it takes back, or carries over to another pod. It spends no budget and gets no verdict. */
  sequelTo: z.object({ attempt: z.string(), reverses: z.boolean() }).optional(),
  /** The later attempt whose change takes this one's in. */
  followedBy: z.string().optional(),
  undoneAt: timestamp.optional(),
  /** When podmedic saw that the change can no longer be undone. */
  overtakenAt: timestamp.optional(),
  /** The requests of the pods that it stopped for good. */
  freed: z.object({ cpuMillis: z.number(), memoryBytes: z.number() }).optional(),
});
/** Changed only by engine/incident/attempt-transitions.ts. */
export type Attempt = DeepReadonly<z.infer<typeof attemptSchema>>;

export const isInForce = ({ change, undoneAt, overtakenAt, followedBy }: AttemptRecord): boolean =>
  change !== undefined && (undoneAt ?? overtakenAt ?? followedBy) === undefined;

export const spendsBudget = (attempt: Attempt): boolean => touchesCluster(attempt) && !attempt.sequelTo;

export const isPending = ({ state }: AttemptRecord): boolean => state === 'acting' || state === 'verifying';

export const timelineEntrySchema = z.object({
  at: timestamp,
  /** opened, reopened, cause-changed, held, would-act, acted, helped, did-not-help, gave-up, resolved, acked, … */
  type: z.string(),
  message: z.string(),
  code: z.string().optional(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

/** The part of an incident that notices and outcome events carry. */
export const incidentSummarySchema = z.object({
  id: z.string(),
  cluster: z.string(),
  namespace: z.string(),
  /** `Kind/name` of the top owner. */
  workload: z.string(),
  status: z.enum(['open', 'resolved', 'gave-up']),
  resolution: z.enum(['recovered', 'superseded', 'deleted', 'contained']).optional(),
  symptom: z.string(),
  cause: z.string(),
  subcause: z.string().nullable().default(null),
  culprit: culpritSchema.nullable().default(null),
  change: triggerSchema.nullable().default(null),
  /** Null only in what an earlier release stored. */
  remedy: z.string().nullable().default(null),
  fix: fixSchema.nullable().default(null),
  ...healthSchema.shape,
  container: z.string().nullable(),
  summary: z.string(),
  advice: z.string(),
  command: z.string(),
  policy: z.string(),
  mode: z.enum(MODES),
  /** The first few pods or Jobs in trouble, of `affected`. */
  pods: z.array(z.string()),
  affected: z.number(),
  openedAt: timestamp,
  resolvedAt: timestamp.optional(),
  held: storedHoldSchema.optional(),
  /** In dry-run, what podmedic would do. */
  wouldDo: z.string().optional(),
  approval: approvalSchema.optional(),
});

export const incidentSchema = incidentSummarySchema.extend({
  version: z.literal(1),
  scope: scopeSchema,
  /** The pod template in which it opened, then any that podmedic rolled back to or made. */
  revisions: z.array(z.string()),
  /** The lines behind the diagnosis that may go into a notice. */
  lines: z.array(evidenceLineSchema),
  /** When the trouble began, which is before it was due. */
  troubleSince: timestamp.optional(),
  reopenings: z.number(),
  /** When it last turned `down` from something better, in a way that was news. */
  wentDownAt: timestamp.optional(),
  /** When podmedic last gave up on it, whatever has become of it since. */
  gaveUpAt: timestamp.optional(),
  /** Failed attempts, which say how far up its ladder each policy is. A step that can go no further is used up. */
  failures: z.array(
    z.object({ policy: z.string(), action: z.string(), count: z.number(), isUsedUp: z.boolean().optional() }),
  ),
  /** The newest attempts, and every one whose change can be undone. */
  attempts: z.array(attemptSchema),
  evidence: z.array(z.object({ key: z.string(), savedAt: timestamp })),
  timeline: z.array(timelineEntrySchema),
  ackedUntil: timestamp.optional(),
  ackNote: z.string().optional(),
  retriedAt: timestamp.optional(),
  /** After a write or the saving of evidence was refused: when to try again. */
  backOff: storedHoldSchema.extend({ until: timestamp, times: z.number() }).optional(),
  /** What people have been told, so that they are told once. */
  told: z.object({
    at: timestamp.optional(),
    status: z.string().optional(),
    actions: z.number(),
    once: z.array(z.string()),
    /** The impacts that it has had, and the destinations that have been picked, since it was last told resolved. */
    impacts: z.array(z.string()).optional(),
    destinations: z.array(z.string()).optional(),
  }),
});
/** Changed only by the transitions in engine/incident/. */
export type Incident = DeepReadonly<z.infer<typeof incidentSchema>>;

/** An incident as any release may have written it: its actions and its words need not be ones that this one knows. */
export const incidentRecordSchema = incidentSchema.extend({
  status: z.string(),
  resolution: z.string().optional(),
  mode: z.string(),
  impact: z.string().nullable().default(null),
  lines: z.array(evidenceLineSchema.extend({ source: z.string() })),
  attempts: z.array(
    attemptSchema.extend({
      action: z.string(),
      partOf: z.string().optional(),
      state: z.string(),
      change: z.object({ field: z.string(), from: z.unknown().optional(), to: z.unknown().optional() }).optional(),
    }),
  ),
});
export type IncidentRecord = DeepReadonly<z.infer<typeof incidentRecordSchema>>;
export type AttemptRecord = IncidentRecord['attempts'][number];

export const isBackingOff = ({ backOff }: Incident, now: number): boolean => Date.parse(backOff?.until ?? '') > now;

/** The fixes that hold in the cluster, and that the team's manifests lack. */
export const fixesNotInSource = ({ attempts }: Incident): Fix[] =>
  attempts.filter((attempt) => isInForce(attempt) && attempt.state !== 'acting').flatMap(({ fix }) => fix ?? []);
