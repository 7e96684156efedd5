import { messageOf, UnavailableError, UserError } from '../../model/errors.ts';

/** An AWS service is down, slow or throttling, as opposed to a cluster. */
export class AwsUnavailableError extends UnavailableError {
  override name = 'AwsUnavailableError';
}

interface SdkError {
  readonly name?: string;
  readonly $metadata?: { readonly httpStatusCode?: number; readonly attempts?: number };
}

const sdkError = (error: unknown): SdkError => (typeof error === 'object' && error !== null ? error : {});

export const errorName = (error: unknown): string => sdkError(error).name ?? '';

/** Said of an error from `callAws`. */
export const isAccessDenied = (error: unknown): boolean =>
  error instanceof Error && /^(AccessDenied|AuthorizationError|UnauthorizedOperation)/.test(errorName(error.cause));

/** The SDK sent the request more than once, so an earlier try may have taken effect. */
export const wasRetried = (error: unknown): boolean => (sdkError(error).$metadata?.attempts ?? 1) > 1;

const BAD_CREDENTIALS =
  /^(CredentialsProviderError|TokenProviderError|ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidAccessKeyId)/;
const PASSING = /Throttl|SlowDown|TooMany|Exceeded|RequestTimeout|InProgress|Conflict|TransactionCanceled/;

/** Says what could not be done, as in "read the table x", why, and what would help. */
export function explainAwsError(task: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const name = errorName(error);
  const status = sdkError(error).$metadata?.httpStatusCode;
  // A refused connection to a name with several addresses is an AggregateError with no message.
  const reason = messageOf(error) || name;
  const options = { cause: error };
  if (BAD_CREDENTIALS.test(name)) {
    return new UserError(`cannot ${task}: no valid AWS credentials (${reason}); sign in, or pass --profile`, options);
  }
  if (reason === 'Region is missing') {
    return new UserError(`cannot ${task}: no AWS region is set; pass --region, or set AWS_REGION`, options);
  }
  if (name.startsWith('AccessDenied') || status === 403) {
    return new UserError(`cannot ${task}: ${reason}; docs/permissions.md lists the rights that it takes`, options);
  }
  const lasting = status !== undefined && status >= 400 && status < 500 && status !== 429 && !PASSING.test(name);
  return new (lasting ? UserError : AwsUnavailableError)(`cannot ${task}: ${reason}`, options);
}

export async function callAws<T>(task: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw explainAwsError(task, error);
  }
}

/** Undefined where the service answers with the error named `absent`. */
export function callAwsUnless<T>(absent: string, task: string, call: () => Promise<T>): Promise<T | undefined> {
  return callAws(task, () =>
    call().catch((error: unknown) => {
      if (errorName(error) === absent) return undefined;
      throw error;
    }),
  );
}
