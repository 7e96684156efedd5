export interface BackOff {
  readonly first: number;
  readonly longest: number;
}

/** The wait after the given number of failures in a row, counted from 1. It doubles from `first` up to `longest`. */
export const backOffDelay = (failures: number, { first, longest }: BackOff): number =>
  Math.min(longest, first * 2 ** (failures - 1));

/** Between half of that wait and all of it, so that those who failed together do not come back together. */
export const jitteredDelay = (failures: number, backOff: BackOff): number =>
  backOffDelay(failures, backOff) * (0.5 + Math.random() / 2);
