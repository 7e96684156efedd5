import * as z from 'zod';
import { parseQuantity } from '../../model/kubernetes/quantity.ts';

const LEAST = 16 * 2 ** 20;
const MOST = 2 ** 44;

/** `4GiB` and `4gi` can mean only one thing. `4G` is Kubernetes' own, and `4m` is a thousandth of a byte there. */
function bytesIn(value: unknown): number | undefined {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  const binary = text.replace(/ ?([kmgt])ib?$/i, (_, unit: string) => `${unit.toUpperCase()}i`);
  const bytes = parseQuantity(binary.replace(/ ?([MGT])B?$/, '$1'));
  return bytes !== undefined && bytes >= LEAST && bytes <= MOST ? bytes : undefined;
}

export const MEMORY_FIX = 'write an amount from 16Mi to 16Ti with its unit, as in 512Mi or 4Gi';

/** Gives bytes. */
export const memorySchema = z
  .unknown()
  .transform((value, context) => {
    const bytes = bytesIn(value);
    if (bytes === undefined) context.addIssue({ code: 'custom', message: MEMORY_FIX });
    return bytes ?? z.NEVER;
  })
  .meta({ type: 'string', examples: ['512Mi', '4Gi'] });
