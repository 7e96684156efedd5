import * as z from 'zod';

/** A finding has the first that holds. */
export const REMEDIES = ['new-pod', 'other-node', 'rollback', 'fix', 'wait', 'person'] as const;
export type Remedy = (typeof REMEDIES)[number];

export const FIX_NAMES = ['memory', 'startup-time', 'probe-port', 'writable-dir', 'stdin'] as const;
export type FixName = (typeof FIX_NAMES)[number];

export const fixSchema = z.object({
  name: z.string(),
  summary: z.string(),
  /** A strategic merge patch for the top owner. */
  patch: z.record(z.string(), z.unknown()),
});
export type Fix = z.infer<typeof fixSchema>;

/** What a memory fix is made from, so that it can be made again with another size. */
export interface Sizing {
  /** Where the limit stands: on a container in one of the spec's lists, or on the pod. */
  readonly list: 'containers' | 'initContainers' | 'pod';
  /** The limit in force, as it is written. */
  readonly from: string;
  /** In bytes. */
  readonly to: number;
  /** Whether the request follows the limit. */
  readonly withRequest: boolean;
}

/** A fix as a rule knows it: for the pod's spec, wherever its owner keeps that. */
export interface SpecEdit {
  readonly name: FixName;
  readonly sizing?: Sizing;
  readonly summary: string;
  readonly container: string;
  readonly spec: Readonly<Record<string, unknown>>;
}
