export const ANNOTATIONS = {
  ignore: 'podmedic/ignore',
  restarts: 'podmedic/restarts',
  for: 'podmedic/for',
  /** The address of the workload's own runbook. */
  runbook: 'podmedic/runbook',
  /** The names of configured destinations, separated by commas. */
  notify: 'podmedic/notify',
  /** Written on the Jobs and pods that podmedic fails and keeps. Such an object is never new trouble. */
  evidence: 'podmedic/evidence',
  /** Written on what podmedic changes in a way that `undo` can take back. */
  changed: 'podmedic/changed',
  /** Written on a failed Job: the name of the Job that runs its work again, and that speaks for it from then on. */
  rerun: 'podmedic/rerun',
  /** Written on that Job. See rerun.ts. */
  rerunOf: 'podmedic/rerun-of',
} as const;
