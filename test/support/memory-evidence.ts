import type { Evidence } from '../../shared/model/evidence.ts';
import type { EvidenceStore } from '../../shared/model/ports/evidence-store.ts';

export class MemoryEvidence implements EvidenceStore {
  readonly saved = new Map<string, Evidence>();
  /** While set, `save` throws it. */
  failure: Error | undefined;

  async save(key: string, evidence: Evidence): Promise<void> {
    if (this.failure) throw this.failure;
    if (!/^[a-z\d][a-z\d.-]*\/[a-z\d][a-z\d.-]*\.json$/i.test(key)) throw new RangeError(`bad evidence key ${key}`);
    this.saved.set(key, JSON.parse(JSON.stringify(evidence)));
  }

  async discard(key: string): Promise<void> {
    this.saved.delete(key);
  }

  async load(key: string): Promise<Evidence | undefined> {
    return structuredClone(this.saved.get(key));
  }

  locate(key: string): string {
    return `memory://${key}`;
  }
}
