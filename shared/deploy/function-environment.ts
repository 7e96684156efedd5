import type * as z from 'zod';
import type { Environment } from '../model/environment.ts';
import { UserError } from '../model/errors.ts';

export function parseFunctionEnvironment<T>(schema: z.ZodType<T>, env: Environment): T {
  const result = schema.safeParse(env);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ');
  throw new UserError(`the function's environment is not as the stack set it (${problems}); deploy again`);
}
