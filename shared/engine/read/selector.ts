import * as z from 'zod';
import type { Controller } from '../../model/kubernetes/controller.ts';
import { equalitySelector } from '../../model/kubernetes/selector.ts';

const labels = z.record(z.string(), z.string());

/** Selects at least the controller's pods. Expressions are left out: owner references have the last word anyway. */
export function selectorOf(controller: Controller | undefined): string | undefined {
  const selector = controller?.spec?.selector;
  const parsed = labels.safeParse(controller?.kind === 'ReplicationController' ? selector : selector?.matchLabels);
  return parsed.success ? equalitySelector(parsed.data) : undefined;
}
