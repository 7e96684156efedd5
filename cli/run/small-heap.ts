import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 lets a busy process's young generation grow to tens of megabytes, and its garbage to several times
 * what is alive. The heap's limits can only be set before Node.js starts, but how it grows can be set here.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}
