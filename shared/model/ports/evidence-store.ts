import type { Evidence } from '../evidence.ts';

/** Keys look like `INCIDENT/NAME.json` and hold only letters, digits, `.`, `-` and that one `/`. */
export interface EvidenceStore {
  /** Returns once the evidence is durable, and throws otherwise. */
  save(key: string, evidence: Evidence): Promise<void>;
  /** Frees its space. It may be gone already. A key is never used again, so nothing else is ever found under it. */
  discard(key: string): Promise<void>;
  /** Undefined if it has expired or was discarded. */
  load(key: string): Promise<Evidence | undefined>;
  /** Where a person finds it: a path or an s3:// URL. */
  locate(key: string): string;
}
