// Under the RBAC of an earlier release, only pods and Jobs may be watched. That is said once, and tried again quietly.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../model/errors.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import { KINDS } from '../../../model/kubernetes/kinds.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import { MINUTE, SECOND } from '../../../model/time.ts';

const TRIES_AGAIN_AFTER = 5 * MINUTE;
const GATHERS_AT_MOST = 30 * SECOND;

export const describeUnseen = (kinds: readonly WatchedKind[]): string =>
  `cannot see ${kinds
    .map((kind) => KINDS[kind].resource)
    .sort()
    .join(
      ', ',
    )}, so a workload that is refused its pods, a stalled rollout or a missed schedule can go unnoticed; apply this release's RBAC, as "podmedic manifests" prints it`;

export class UnseenKinds {
  /** The kinds whose first watch has neither opened nor been refused. */
  readonly #unanswered: Set<WatchedKind>;
  readonly #untold = new Map<WatchedKind, unknown>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    kinds: readonly WatchedKind[],
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {
    this.#unanswered = new Set(kinds);
  }

  /** Resolves when aborted, and never rejects. */
  async tryAgainAndAgain(kind: WatchedKind, follow: (kind: WatchedKind) => Promise<void>): Promise<void> {
    while (!this.signal.aborted) {
      await follow(kind).catch((error: unknown) => {
        if (this.#unanswered.has(kind)) this.#untold.set(kind, error);
        this.answered(kind);
      });
      await this.#pause(TRIES_AGAIN_AFTER);
    }
  }

  /** The refusals are told in one line, once every kind has had its answer. */
  answered(kind: WatchedKind): void {
    this.#unanswered.delete(kind);
    if (this.#unanswered.size === 0) this.#tell();
    else if (this.#untold.size > 0) this.#timer ??= setTimeout(this.#tell, GATHERS_AT_MOST).unref();
  }

  readonly #tell = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [error] = this.#untold.values();
    if (this.#untold.size > 0 && !this.signal.aborted)
      this.log.warn(describeUnseen([...this.#untold.keys()]), { reason: messageOf(error) });
    this.#untold.clear();
  };

  async #pause(duration: number): Promise<void> {
    await sleep(duration, undefined, { signal: this.signal }).catch(() => undefined);
  }
}
