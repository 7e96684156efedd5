/** How early to suspect, where policies ask for more than is reported by default. */
export interface Sensitivity {
  /** The shortest limit that a policy sets for `overdue`. */
  readonly overdueAfter?: number;
  /** For how long after a crash its container is worth a look, although status alone does not prove it recurrent. */
  readonly crashWindow?: number;
  /** For a person who asks: also what is not yet a sign of trouble, but is not well either. */
  readonly isEager?: boolean;
}
