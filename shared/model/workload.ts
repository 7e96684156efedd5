import * as z from 'zod';
import { crashSchema } from './diagnosis.ts';
import { storedHoldSchema } from './hold.ts';
import { fixStepSchema, type Scope, scopeSchema } from './incident.ts';
import { objectRefSchema } from './kubernetes/meta.ts';
import { URGENCIES } from './urgency.ts';

const timestamp = z.iso.datetime();

const blockerSchema = z.object({
  /** `Service/NAMESPACE/NAME`, `ConfigMap/NAMESPACE/NAME`, `Registry/HOST` or `Address/HOST:PORT`. */
  key: z.string(),
  revision: z.string(),
  /** When it was first seen to be in the way, and when it was seen to have gone. */
  seenAt: z.number(),
  clearedAt: z.number().optional(),
});
export type Blocker = z.infer<typeof blockerSchema>;

const rosterSchema = z.object({
  Pod: z.array(z.string()),
  Job: z.array(z.string()),
  /** When the namespace was listed, and the resourceVersions of their owners if that list came after them. */
  listedAt: z.number(),
  ownerVersions: z.string().optional(),
});
export type Roster = z.infer<typeof rosterSchema>;

/** What outlives a workload's pods and incidents. */
export const workloadSchema = z.object({
  version: z.literal(1),
  cluster: z.string(),
  scope: scopeSchema,
  /** The incidents that are unresolved, may yet reopen, or have a change in force. */
  incidents: z.array(z.string()),
  /** Held by the one worker that may write to the cluster for this workload. */
  lease: z.object({ holder: z.string(), until: timestamp }).optional(),
  /** The UID of a target that was claimed but not reached. It goes before any other. */
  unfinished: z.string().optional(),
  /** Where more pods are in trouble than one pass diagnoses: the UID whose turn was last, and those kept in sight. */
  rota: z.object({ after: z.string(), kept: z.array(z.string()) }).optional(),
  /** When each pod's crash loop began, by UID. Status keeps only a container's last crash. */
  troubledSince: z.record(z.string(), timestamp),
  /** The crashes that came after long runs, by pod UID and container. */
  crashes: z.record(z.string(), z.record(z.string(), z.array(crashSchema))).optional(),
  /** Under a custom owner: the built-in controllers that were in trouble, which may have no pod to be found by. */
  controllers: z.array(objectRefSchema).optional(),
  /** In a large namespace, the names of the members that no selector finds. */
  roster: rosterSchema.optional(),
  /** How its next look ranks among those of others, if above the ordinary. */
  urgency: z.enum(URGENCIES).optional().catch(undefined),
  /** Whether it has a record in the `look` collection. */
  hasLastLook: z.boolean().optional(),
  /** What the logs last showed of each kind of crash, for when they cannot be read. */
  causes: z
    .array(
      z.object({
        crash: z.string(),
        cause: z.string(),
        subcause: z.string().optional(),
        summary: z.string(),
        at: timestamp,
      }),
    )
    .default([]),
  /** Why trouble has not become an incident. */
  unhandled: storedHoldSchema.extend({ cause: z.string(), at: timestamp }).optional(),
  /** The revision that the last rollback returned to, while the workload is still on it. */
  rolledBackTo: z.string().optional(),
  /** The fixes that the team has taken out again, each with the patch that would do the same, and the revision that had it. */
  reverted: z.array(fixStepSchema.extend({ at: timestamp, revision: z.string().optional() })).optional(),
  /** What its pods were seen to wait on, for `waitUntil`. */
  blockers: z.array(blockerSchema).optional(),
  /** The changes that a person undid, by the revision that they left in place. */
  undone: z.array(z.object({ revision: z.string(), incident: z.string(), action: z.string(), at: timestamp })),
});
export type Workload = z.infer<typeof workloadSchema>;

/** Ids of a cluster's records start with this. */
export const clusterPrefix = (cluster: string): string => `${encodeURIComponent(cluster)}/`;

export const workloadId = (cluster: string, scope: Pick<Scope, 'namespace' | 'uid' | 'dependents'>): string =>
  `${clusterPrefix(cluster)}${scope.namespace}/${scope.uid}${scope.dependents ? '/dependents' : ''}`;
