import * as z from 'zod';
import { EXPORTER_ENV } from '../shared/deploy/exporter-runtime.ts';
import { durationProblem, parseDuration } from '../shared/model/duration.ts';
import type { Environment } from '../shared/model/environment.ts';
import { UserError } from '../shared/model/errors.ts';
import { MINUTE } from '../shared/model/time.ts';

/** Longer than a healthy pod takes to start on a node that is already there. */
const DEFAULT_PATIENCE = MINUTE;

export interface Settings {
  readonly cluster: string;
  readonly eventBus: string;
  /** Absent: the default port, if it is free. */
  readonly port?: number;
  readonly patience: number;
}

const required = (pattern: RegExp, what: string): z.ZodString =>
  z.string(`set it to ${what}`).regex(pattern, `set it to ${what}`);

const schema = z.object({
  cluster: required(/^[A-Za-z0-9][\w.-]{0,99}$/, 'the name of this cluster, as the deploy config has it'),
  eventBus: required(/^[\w./:-]{1,1600}$/, 'the name or ARN of the event bus'),
  port: z
    .string()
    .refine((text) => /^\d+$/.test(text) && Number(text) <= 65535, 'set it to a port from 0 to 65535')
    .transform(Number)
    .optional(),
  patience: z
    .string()
    .refine((text) => parseDuration(text) !== undefined, { error: ({ input }) => durationProblem(input) })
    .optional()
    .transform((text) => parseDuration(text ?? '') ?? DEFAULT_PATIENCE),
});

export function readSettings(env: Environment): Settings {
  const given = Object.entries(EXPORTER_ENV).map(([key, name]) => [key, env[name]?.trim()] as const);
  const values = Object.fromEntries(given.filter(([, value]) => value));
  // Kubernetes itself sets PODMEDIC_PORT=tcp://… in every pod of a namespace that has a Service called podmedic.
  if (values.port?.startsWith('tcp://')) values.port = undefined;

  const result = schema.safeParse(values);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => {
    const key = path[0] as keyof typeof EXPORTER_ENV;
    const value = values[key] === undefined ? 'not set' : JSON.stringify(values[key].slice(0, 80));
    return `${EXPORTER_ENV[key]} is ${value}${message.startsWith('which') ? ',' : ';'} ${message}.`;
  });
  throw new UserError(problems.join(' '));
}

const POD_CREDENTIALS = [
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_CONTAINER_CREDENTIALS_FULL_URI',
  'AWS_ACCESS_KEY_ID',
  'AWS_SHARED_CREDENTIALS_FILE',
  'AWS_PROFILE',
];

/** EKS injects a role only as a pod is created. Without one, the SDK would go on to borrow the node's. */
export function requirePodCredentials(env: Environment): void {
  if (POD_CREDENTIALS.some((name) => env[name])) return;
  throw new UserError(
    'This pod was given no AWS role. Check the eks.amazonaws.com/role-arn annotation of its service account, or its Pod Identity association and agent; then delete the pod, since a role is injected only into a new one.',
  );
}
