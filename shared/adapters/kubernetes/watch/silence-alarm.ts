/** Rings when a stream has been quiet for longer than was last allowed. */
export class SilenceAlarm {
  #timer: NodeJS.Timeout | undefined;
  #limit = 0;
  #since = performance.now();

  constructor(private readonly ring: (length: number) => void) {}

  /** How long the present silence has lasted. */
  get length(): number {
    return performance.now() - this.#since;
  }

  /** A silence begins now, and may last for `limit`. */
  allow(limit: number): void {
    this.#since = performance.now();
    // A busy watch calls this for every event, so the timer is reused.
    if (this.#timer && limit === this.#limit) {
      this.#timer.refresh();
      return;
    }
    this.cancel();
    this.#limit = limit;
    this.#timer = setTimeout(this.ring, limit, limit);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
