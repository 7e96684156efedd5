import { isAccessDenied } from '../../shared/adapters/aws/errors.ts';
import { type Check, failed, skipped } from '../../shared/deploy/cluster-checks.ts';
import { ForbiddenError, UserError } from '../../shared/model/errors.ts';

const isDenied = (error: UserError): boolean => error instanceof ForbiddenError || isAccessDenied(error);

/** One check that cannot run does not stop the rest. A right that the caller lacks says nothing about the deployment. */
export async function attempt(id: string, check: () => Promise<Check | Check[]>): Promise<Check[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [
      isDenied(error) ? skipped(id, error.message) : failed(id, error.message, 'mend that, and run doctor again'),
    ];
  }
}
