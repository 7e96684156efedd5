// Where a secret is. Settings name secrets and hold none, as whatever stands in the config ends up in the template.
import * as z from 'zod';
import { UserError } from './errors.ts';
import { jsonText } from './json-text.ts';

/** Who reads the settings: the functions, or `podmedic run`. */
export type Runtime = 'aws' | 'run';

const isNoSecret = (value: string): boolean => !/^(https?:|xox[a-z][-.]|xapp-|whsec_)/i.test(value);
const named = (pattern: RegExp, fix: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .refine(isNoSecret, { error: 'store the URL, token or key as a secret, and give its name here', abort: true })
    .regex(pattern, fix)
    .optional();

export const kmsKeyArnSchema = z.string().regex(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/, "give a KMS key's ARN");

export const secretSourceShape = {
  /** In AWS: the name or ARN of a Secrets Manager secret. */
  secret: named(/^[\w/+=.@:-]{1,2048}$/, "give a secret's name or ARN"),
  /** Or the name of an SSM SecureString parameter. */
  parameter: named(/^[\w./-]{1,1011}$/, "give a parameter's name, such as /slack/podmedic"),
  /** The customer-managed KMS key that either is encrypted with, if any. */
  kmsKeyArn: kmsKeyArnSchema.optional(),
  /** For `run`: the name of an environment variable. */
  env: named(/^[A-Za-z_]\w{0,199}$/, 'give the name of an environment variable, such as PAGERDUTY_KEY, with no $'),
};
export type SecretSource = z.infer<z.ZodObject<typeof secretSourceShape>>;

export function sourceProblem({ secret, parameter, env }: SecretSource, runtime: Runtime): string | undefined {
  if (runtime === 'run') {
    return env !== undefined && (secret ?? parameter) === undefined
      ? undefined
      : 'give "env", the variable that holds its secret; "secret" and "parameter" are for the deploy config';
  }
  if (env !== undefined)
    return '"env" is for podmedic run; give "secret" (Secrets Manager) or "parameter" (SSM SecureString)';
  return (secret === undefined) === (parameter === undefined)
    ? 'give either "secret" (Secrets Manager) or "parameter" (SSM SecureString), and not both'
    : undefined;
}

export function describeSecret({ secret, parameter, env = '' }: SecretSource): string {
  if (secret !== undefined) return `the secret ${secret}`;
  return parameter === undefined ? `the variable ${env}` : `the SSM parameter ${parameter}`;
}

/** Throws a UserError that names the secret and does not quote it. */
export type SecretReader = (source: SecretSource) => Promise<string>;

/** What Secrets Manager's console stores unless it is told otherwise. */
const pairsSchema = jsonText.pipe(z.record(z.string(), z.unknown()));

/** Quotes survive `docker run --env-file`, and a line feed `kubectl create secret --from-file`. */
const unwrapped = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/, '$2');

/** A secret is one bare value, or JSON with values under any keys. */
export function valuesIn(secret: string): string[] {
  const pairs = pairsSchema.safeParse(secret.trim()).data;
  return (pairs ? Object.values(pairs).filter((value) => typeof value === 'string') : [secret]).map(unwrapped);
}

/** The one value in a secret that fits. `what` is as "a routing key". */
export function valueIn(secret: string, source: SecretSource, what: string, fits: (value: string) => boolean): string {
  const [value, ...others] = valuesIn(secret).filter(fits);
  if (value === undefined) throw new UserError(`${describeSecret(source)} does not hold ${what}`);
  if (others.length > 0)
    throw new UserError(`${describeSecret(source)} holds more than one value that could be ${what}; keep just one`);
  return value;
}
