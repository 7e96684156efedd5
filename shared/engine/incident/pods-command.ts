import { inContext, NEXT_STEPS } from '../../diagnosis/next-step.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import type { Round } from '../read/round.ts';
import { selectorOf } from '../read/selector.ts';

/** A command to paste that stays good, whichever pods the workload has by then. */
export const podsCommand = ({ view: { scope, top }, cluster }: Round): string =>
  inContext(
    isNodeScope(scope)
      ? NEXT_STEPS['node-pods']({ ...scope, node: scope.name })
      : NEXT_STEPS.pods({ ...scope, selector: selectorOf(top) }),
    cluster.context,
  );
