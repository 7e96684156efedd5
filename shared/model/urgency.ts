/** In the order in which work goes where not all can: a step that may be due, a workload that is down, and the rest. */
export const URGENCIES = ['acting', 'down', 'ordinary'] as const;
export type Urgency = (typeof URGENCIES)[number];

export const moreUrgent = (a: Urgency, b: Urgency = 'ordinary'): Urgency =>
  URGENCIES.indexOf(a) <= URGENCIES.indexOf(b) ? a : b;
