import type { EvidenceLine } from '../model/diagnosis.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import { parseQuantity } from '../model/kubernetes/quantity.ts';
import { fieldOf } from './blame.ts';
import type { PodContainer } from './containers.ts';

export const MEBIBYTE = 1024 ** 2;

export interface MemoryLimit {
  /** Absent where there is none. */
  readonly written?: string;
  /** Infinity where there is none. */
  readonly bytes: number;
  /** It is the whole pod's, which its containers share. */
  readonly isShared: boolean;
  readonly field: string;
}

const bytesIn = (written: string | undefined): number => {
  const bytes = parseQuantity(written) ?? 0;
  return bytes > 0 ? bytes : Infinity;
};

/** The limit that is in force. After a resize, the spec says what was asked for, and only status what was granted. */
export function memoryLimitOf(pod: Pod, container: PodContainer): MemoryLimit {
  const [asked, shared] = [container.spec.resources?.limits?.memory, pod.spec?.resources?.limits?.memory];
  const granted = container.status.resources?.limits?.memory;
  const isShared = asked === undefined && shared !== undefined;
  const written = isShared ? shared : asked && (granted ?? asked);
  const field = isShared ? 'resources.limits.memory' : fieldOf(container, 'resources.limits.memory');
  return { written, bytes: bytesIn(written), isShared, field };
}

export function memoryLimitLine(pod: Pod, container: PodContainer): EvidenceLine {
  const { written, bytes, isShared } = memoryLimitOf(pod, container);
  const asked = container.spec.resources?.limits?.memory;
  const resize = asked !== undefined && bytesIn(asked) !== bytes ? `; its resize to ${asked} has not been applied` : '';
  const limit = written === undefined ? 'no memory limit' : `a memory limit of ${written}${resize}`;
  return { source: 'spec', text: `${isShared ? 'The pod' : container.name} has ${limit}` };
}
