// CloudFormation's side of a custom resource. A request that gets no answer holds the stack up until it times out.
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import * as z from 'zod';
import { messageOf } from '../../model/errors.ts';
import type { Logger } from '../../model/ports/telemetry.ts';
import { SECOND } from '../../model/time.ts';
import { oneLine } from '../../redaction/printable.ts';
import { clientConfig } from './clients.ts';

const requestSchema = z.object({
  RequestType: z.enum(['Create', 'Update', 'Delete']),
  ResponseURL: z.url(),
  StackId: z.string(),
  RequestId: z.string(),
  ResourceType: z.string(),
  LogicalResourceId: z.string(),
  PhysicalResourceId: z.string().optional(),
  ResourceProperties: z.record(z.string(), z.unknown()).default({}),
  OldResourceProperties: z.record(z.string(), z.unknown()).optional(),
});
export type ResourceRequest = z.infer<typeof requestSchema>;

/** What a handler has to tell. It is sent even if the handler then throws. */
export interface Answer {
  /** A later Delete gets this, so set it as soon as there may be something to delete. */
  physicalId: string;
  attributes?: Record<string, string>;
}

/** The physical ID of a resource whose Create failed before it made anything. */
export const NOTHING_CREATED = 'nothing-created';

/** A response may have 4,096 bytes in all. */
const REASON_BYTES = 2400;
const TIME_TO_ANSWER = 20 * SECOND;
const ANSWER_TRIES = 4;

/** Unknown counts as no: inside a VPC, CloudFormation's API may be out of reach. */
async function isRollingBack(stackId: string): Promise<boolean> {
  const client = new CloudFormationClient({ ...clientConfig(), maxAttempts: 1 });
  const described = await client.send(new DescribeStacksCommand({ StackName: stackId })).catch(() => undefined);
  return described?.Stacks?.[0]?.StackStatus === 'UPDATE_ROLLBACK_IN_PROGRESS';
}

function shortened(reason: string): string {
  let text = oneLine(reason, REASON_BYTES);
  while (Buffer.byteLength(JSON.stringify(text)) > REASON_BYTES) text = oneLine(text, Math.floor(text.length * 0.9));
  return text;
}

async function send(request: ResourceRequest, { physicalId, attributes }: Answer, failure?: string): Promise<void> {
  const { ResponseURL, StackId, RequestId, LogicalResourceId } = request;
  const outcome = failure === undefined ? { Status: 'SUCCESS' } : { Status: 'FAILED', Reason: shortened(failure) };
  // Bytes, so that fetch adds no Content-Type: the URL is signed without one.
  const body = Buffer.from(
    JSON.stringify({
      ...outcome,
      StackId,
      RequestId,
      LogicalResourceId,
      PhysicalResourceId: physicalId,
      Data: attributes,
    }),
  );
  for (let attempt = 1; ; attempt++) {
    const problem = await fetch(ResponseURL, { method: 'PUT', body, signal: AbortSignal.timeout(3 * SECOND) }).then(
      ({ ok, status }) => (ok ? undefined : `status ${status}`),
      messageOf,
    );
    if (problem === undefined) return;
    if (attempt === ANSWER_TRIES) {
      throw new Error(`cannot answer CloudFormation (${problem}); in a VPC, the function needs a route to S3`);
    }
    await sleep(attempt * 300);
  }
}

/** `deadline` is when the work is given up on, to leave time for the answer. */
export type ResourceHandler = (request: ResourceRequest, answer: Answer, deadline: number) => Promise<void>;

export async function answerCloudFormation(
  event: unknown,
  remainingTime: number,
  log: Logger,
  handle: ResourceHandler,
): Promise<void> {
  const request = requestSchema.parse(event);
  const answer: Answer = { physicalId: request.PhysicalResourceId ?? NOTHING_CREATED };
  const time = remainingTime - TIME_TO_ANSWER;
  const timer = new AbortController();
  const fields = { request: request.RequestType, resource: request.LogicalResourceId };
  let failure: string | undefined;
  try {
    const tooLong = sleep(time, undefined, { signal: timer.signal }).then(() => {
      throw new Error('the function ran out of time; its log says how far it got');
    });
    await Promise.race([handle(request, answer, Date.now() + time), tooLong]);
    log.info('done', fields);
  } catch (error) {
    failure = messageOf(error);
    log.error(failure, fields);
    // What failed the update, such as a cluster that is down, would fail its rollback too, and that locks the stack.
    if (request.RequestType === 'Update' && (await isRollingBack(request.StackId))) {
      log.warn('reported as done, so that the rollback can finish; run "podmedic doctor"', fields);
      failure = undefined;
    }
  } finally {
    timer.abort();
  }
  await send(request, answer, failure);
}
