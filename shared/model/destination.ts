// Where notices go, as typed in the deploy config and in the destinations file of `podmedic run`.
import * as z from 'zod';
import { IMPACTS } from './impact.ts';
import { flagSchema, oneOrMany } from './input/fields.ts';
import { kmsKeyArnSchema, type Runtime, secretSourceShape, sourceProblem } from './secret-source.ts';
import { isWebAddress } from './web-address.ts';

export const MAX_DESTINATIONS = 100;

export const SNS_FORMATS = ['text', 'json', 'amazon-q'] as const;
export type SnsFormat = (typeof SNS_FORMATS)[number];

export const DESTINATION_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;

/** In a policy's `notify`: those that the workload picks. */
export const OWNERS_CHOICE = '$owner';
/** In a notice: the default destinations. */
export const THE_DEFAULTS = '$default';

const common = {
  name: z.string().regex(DESTINATION_NAME, 'use up to 40 lower-case letters, digits and hyphens'),
  /** Gets the notices for which no policy or workload picks a destination. If none is marked, the first does. */
  default: flagSchema.optional(),
  /** It hears of an incident only from when that has one of these impacts, until it is resolved. */
  impact: oneOrMany(z.enum(IMPACTS), 'name an impact, such as down, or remove the key').optional(),
};

const urlSchema = z.string().max(1000).refine(isWebAddress, 'give an https:// address, with no user or password in it');

/** The secret is a webhook's URL or a bot token. */
const slackSchema = z.strictObject({
  ...common,
  type: z.literal('slack'),
  ...secretSourceShape,
  /** With a bot token: the channel's ID or name. A webhook is tied to its own channel. */
  channel: z.string().min(1).max(81).optional(),
});

const snsSchema = z.strictObject({
  ...common,
  type: z.literal('sns'),
  topicArn: z.string().regex(/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]{1,256}$/, "give a standard (not FIFO) topic's ARN"),
  /** `text` (the default) is for mail, `json` for queues and functions, and `amazon-q` for Amazon Q in chat. */
  format: z.enum(SNS_FORMATS).optional(),
  /** The customer-managed KMS key that the topic is encrypted with, if any. */
  kmsKeyArn: kmsKeyArnSchema.optional(),
});

/** The secret is an integration's routing key. `url` is for an account in the EU, or a service with the same API. */
const pagerDutySchema = z.strictObject({
  ...common,
  type: z.literal('pagerduty'),
  ...secretSourceShape,
  url: urlSchema.optional(),
});

/** The secret is the workflow's URL. */
const teamsSchema = z.strictObject({ ...common, type: z.literal('teams'), ...secretSourceShape });

/** The secret is the key that each request is signed with. */
const webhookSchema = z.strictObject({ ...common, type: z.literal('webhook'), ...secretSourceShape, url: urlSchema });

export const destinationSchema = z.discriminatedUnion('type', [
  slackSchema,
  snsSchema,
  pagerDutySchema,
  teamsSchema,
  webhookSchema,
]);
export type DestinationConfig = z.infer<typeof destinationSchema>;
export type SnsDestinationConfig = z.infer<typeof snsSchema>;
export type SecretDestinationConfig = Exclude<DestinationConfig, SnsDestinationConfig>;

/** Whether it gets the notices that pick no destination. */
export function isDefault(config: DestinationConfig, all: readonly DestinationConfig[]): boolean {
  return config.default ?? (config === all[0] && !all.some((other) => other.default));
}

export const destinationsFor = (runtime: Runtime): z.ZodArray<typeof destinationSchema> =>
  z
    .array(destinationSchema)
    .max(MAX_DESTINATIONS)
    .superRefine((destinations, context) => {
      destinations.forEach((destination, index) => {
        const { name } = destination;
        const message = destination.type === 'sns' ? undefined : sourceProblem(destination, runtime);
        if (message !== undefined) context.addIssue({ code: 'custom', path: [index], input: destination, message });
        if (destinations.findIndex((other) => other.name === name) === index) return;
        context.addIssue({ code: 'custom', path: [index, 'name'], input: name, message: 'give each its own name' });
      });
    });

export const destinationsSchema = destinationsFor('aws');
