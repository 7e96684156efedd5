// Which of a container's volumes holds a path that an error names.
import type { Container, Pod } from '../model/kubernetes/pod.ts';

export interface Mounted {
  readonly path: string;
  readonly claim?: string;
  readonly outlives: 'pod' | 'container' | 'nothing';
}

export function mountsOf({ spec }: Pod, { volumeMounts = [] }: Container): Mounted[] {
  return volumeMounts.map(({ name, mountPath = '' }) => {
    const { persistentVolumeClaim, hostPath, emptyDir, nfs } =
      spec?.volumes?.find((volume) => volume.name === name) ?? {};
    const outlives = (persistentVolumeClaim ?? hostPath ?? nfs) ? 'pod' : emptyDir ? 'container' : 'nothing';
    return { path: mountPath.replace(/\/$/, ''), claim: persistentVolumeClaim?.claimName, outlives };
  });
}

/** A path with a line number after it is the program's own source. */
export const pathsIn = (said: string): string[] =>
  said.match(/(?<=^|[\s"'`(=[])\/[\w.-]{1,255}(?:\/[\w.-]{1,255}){0,30}(?![\w.-]{0,255}:\d)/g) ?? [];

/** Of mounts inside each other, the innermost. */
export const mountHolding = (paths: readonly string[], mounts: readonly Mounted[]): Mounted | undefined =>
  mounts
    .filter(({ path }) => path && paths.some((one) => `${one}/`.startsWith(`${path}/`)))
    .sort((a, b) => b.path.length - a.path.length)[0];
