// The cap on the engine's requests to one cluster.
export const REQUESTS_PER_SECOND = { least: 5, usual: 400, most: 10_000 } as const;

export interface RequestLimit {
  /** Resolves when one more read may be sent. */
  wait(): Promise<void>;
  /** Counts a request of a write. It cannot wait: it must follow its last check closely, and end within its lease. */
  count(): void;
}
