import * as z from 'zod';
import { ForbiddenError, messageOf, UnavailableError, UserError } from '../../../model/errors.ts';
import { count, listOf, maybe, text } from '../../../model/kubernetes/lenient.ts';
import { SECOND } from '../../../model/time.ts';
import { oneLine } from '../../../redaction/printable.ts';

const statusSchema = z.object({
  kind: text,
  code: count,
  message: text,
  metadata: maybe(z.object({ continue: text })),
  details: maybe(z.object({ retryAfterSeconds: count, causes: listOf(z.object({ reason: text, message: text })) })),
});

/** A refusal, from a Status object or from whatever a proxy sent in its place. */
export interface Status {
  readonly code: number;
  readonly message: string;
  readonly causes: readonly string[];
  /** Whether it is the API server's own, rather than a page from something in front of it. */
  readonly genuine: boolean;
  readonly retryAfter?: number;
  /** With a 410 on a later page: goes on from the same place, in a newer snapshot. */
  readonly continueToken?: string;
}

export function statusOf(body: unknown, httpStatus?: number, retryAfterHeader?: string): Status {
  const status = statusSchema.safeParse(body).data;
  const causes = status?.details?.causes ?? [];
  const details = causes.filter(({ reason }) => reason === 'DisruptionBudget').map(({ message }) => message);
  const seconds = status?.details?.retryAfterSeconds ?? Number(retryAfterHeader);
  return {
    code: httpStatus ?? status?.code ?? 500,
    message: oneLine([status?.message ?? (typeof body === 'string' ? body : ''), ...details].join(' ').trim(), 500),
    causes: causes.map(({ reason = '' }) => reason),
    genuine: status?.kind === 'Status',
    retryAfter: seconds > 0 ? seconds * SECOND : undefined,
    continueToken: status?.metadata?.continue,
  };
}

/** The cluster answered, with 429 or 5xx. */
export class OverloadedError extends UnavailableError {
  constructor(
    message: string,
    readonly retryAfter?: number,
  ) {
    super(message);
  }
}

/** Something answered that is no API server: a proxy with no backend, or the wrong address. */
export class ForeignReplyError extends UnavailableError {}

/** The resource version or continue token is of no use any more: only a new list will do. */
export class ExpiredError extends UnavailableError {
  constructor(
    message: string,
    readonly continueToken?: string,
  ) {
    super(message);
  }
}

export function errorFor(cluster: string, doing: string, status: Status): UserError {
  const { code, message } = status;
  const said = `${code}${message && `: ${message}`}`;
  if (code === 401) {
    return new ForbiddenError(
      `Cluster ${cluster} does not accept these credentials (401), so podmedic cannot ${doing}. Sign in again; on EKS, check that the role has an access entry.`,
    );
  }
  if (code === 403) {
    return new ForbiddenError(`Not allowed to ${doing} on cluster ${cluster} (${said}). Grant it with RBAC.`);
  }
  const failed = `Cluster ${cluster} could not ${doing} (${said})`;
  // A version from the future is what a restore from backup leaves behind.
  if (code === 410 || status.causes.includes('ResourceVersionTooLarge')) {
    return new ExpiredError(failed, status.continueToken);
  }
  if (code === 408 || code === 429 || code >= 500) return new OverloadedError(failed, status.retryAfter);
  return status.genuine
    ? new UserError(failed)
    : new ForeignReplyError(`${failed}. Check that its address is that of a Kubernetes API server.`);
}

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException | undefined)?.code ?? '';

export const isTlsError = (error: unknown): boolean => /CERT|TLS|SSL|UNABLE_TO_VERIFY|EPROTO/.test(codeOf(error));

export function unreachable(cluster: string, server: string, error: unknown): UnavailableError {
  const fix = isTlsError(error)
    ? 'Check the address and the certificates that are configured for it.'
    : 'Check that it is up, and that this network can reach it.';
  // A refused connection to a name with several addresses has a code and no message.
  const reason = oneLine(messageOf(error) || codeOf(error), 200);
  return new UnavailableError(`Cannot reach cluster ${cluster} at ${server}: ${reason}. ${fix}`, { cause: error });
}
