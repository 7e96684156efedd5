import type { Controller } from './controller.ts';

export const ordinalOf = (podName: string): number => Number(podName.slice(podName.lastIndexOf('-') + 1));

/** Such a set makes no pod while one with a lower ordinal is missing or not Ready. */
export const startsInOrder = ({ spec }: Controller): boolean => spec?.podManagementPolicy !== 'Parallel';

export const deletesClaimsWhenScaled = ({ spec }: Controller): boolean =>
  spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete';

/** Whether the set has been scaled down past this pod, and so would not make it again. */
export function isSurplus({ spec }: Controller, podName: string): boolean {
  const place = ordinalOf(podName) - (spec?.ordinals?.start ?? 0);
  return place < 0 || place >= (spec?.replicas ?? 1);
}
