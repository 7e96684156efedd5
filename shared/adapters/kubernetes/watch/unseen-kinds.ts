// Under the RBAC of an earlier release, only pods and Jobs may be watched. That is said once, and tried again quietly.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../model/errors.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import { KINDS } from '../../../model/kubernetes/kinds.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import { MINUTE, SECOND } from '../../../model/time.ts';

const TRIES_AGAIN_AFTER = 5 * MINUTE;
/** Refusals that come within this time of the first are told in one line. */
const GATHERS_FOR = SECOND;

export const describeUnseen = (kinds: readonly WatchedKind[]): string =>
  `cannot see ${kinds
    .map((kind) => KINDS[kind].resource)
    .sort()
    .join(
      ', ',
    )}, so a workload that is refused its pods, a stalled rollout or a missed schedule can go unnoticed; apply this release's RBAC, as "podmedic manifests" prints it`;

export class UnseenKinds {
  readonly #refused = new Set<WatchedKind>();
  readonly #untold: WatchedKind[] = [];

  constructor(
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves when aborted, and never rejects. */
  async tryAgainAndAgain(kind: WatchedKind, follow: (kind: WatchedKind) => Promise<void>): Promise<void> {
    while (!this.signal.aborted) {
      await follow(kind).catch((error: unknown) => this.#tell(kind, error));
      await this.#pause(TRIES_AGAIN_AFTER);
    }
  }

  async #tell(kind: WatchedKind, error: unknown): Promise<void> {
    if (this.#refused.has(kind)) return;
    this.#refused.add(kind);
    if (this.#untold.push(kind) > 1) return;
    await this.#pause(GATHERS_FOR);
    if (!this.signal.aborted) this.log.warn(describeUnseen(this.#untold.splice(0)), { reason: messageOf(error) });
  }

  async #pause(duration: number): Promise<void> {
    await sleep(duration, undefined, { signal: this.signal }).catch(() => undefined);
  }
}
