// Reading objects leaves some 400 bytes each that only a full collection frees, half of it outside V8's heap. V8 times
// those collections by its heap alone, so the peak of a long list would vary by several megabytes.
import { SECOND } from '../shared/model/time.ts';

const COLLECT_AFTER_OBJECTS = 10_000;
const LOOK_EVERY = SECOND / 2;

/** Does nothing unless Node.js was started with `--expose-gc`. Clear the timer to stop it. */
export function collectAsObjectsPass(
  seen: () => number,
  collect: (() => void) | undefined = globalThis.gc,
): NodeJS.Timeout | undefined {
  if (!collect) return undefined;
  let seenAtLast = 0;
  return setInterval(() => {
    if (seen() - seenAtLast < COLLECT_AFTER_OBJECTS) return;
    seenAtLast = seen();
    collect();
  }, LOOK_EVERY);
}
