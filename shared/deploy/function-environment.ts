import type * as z from 'zod';
import { UserError } from '../model/errors.ts';

export function parseFunctionEnvironment<T>(
  schema: z.ZodType<T>,
  env: Readonly<Record<string, string | undefined>>,
): T {
  const result = schema.safeParse(env);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ');
  throw new UserError(`the function's environment is not as the stack set it (${problems}); deploy again`);
}
