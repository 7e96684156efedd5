import * as z from 'zod';

/** A finding has the first that holds. */
export const REMEDIES = ['new-pod', 'other-node', 'rollback', 'fix', 'wait', 'person'] as const;
export type Remedy = (typeof REMEDIES)[number];

export const fixSchema = z.object({
  name: z.string(),
  summary: z.string(),
  /** A strategic merge patch for the top owner. */
  patch: z.record(z.string(), z.unknown()),
});
export type Fix = z.infer<typeof fixSchema>;

/** A fix as a rule knows it: for the pod's spec, wherever its owner keeps that. */
export interface SpecEdit {
  readonly name: 'memory' | 'startup-time' | 'probe-port' | 'writable-dir' | 'stdin';
  readonly summary: string;
  readonly container: string;
  readonly spec: Readonly<Record<string, unknown>>;
}
