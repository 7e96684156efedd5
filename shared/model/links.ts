// The links of a notice, as the operator configures them.
import * as z from 'zod';
import { oneOrMany, typedText } from './input/fields.ts';
import { choiceFix } from './input/wording.ts';
import { isWebAddress } from './web-address.ts';

// prettier-ignore
export const PLACEHOLDERS = [
  'cluster', 'namespace', 'kind', 'name', 'pod', 'container', 'cause', 'policy', 'incident', 'application', 'from', 'to',
] as const;

/** Single braces, since SSM refuses double ones. The JSON in a Grafana address has no bare word between its own. */
export const PLACEHOLDER = /\{([A-Za-z]\w*)\}/g;

function templateProblem(template: string): string | undefined {
  const words = [...template.matchAll(PLACEHOLDER)].map(([, word = '']) => word);
  const unknown = words.find((word) => !PLACEHOLDERS.some((known) => known === word));
  if (unknown !== undefined) return `but there is no {${unknown}}; ${choiceFix(unknown, PLACEHOLDERS)}`;
  if (/\{\{/.test(template)) return 'write a value in single braces, as in {namespace}';
  const [host = ''] = /^[^/]*\/\/[^/?#]*/.exec(template) ?? [];
  if (host.replaceAll('{cluster}', '').includes('{'))
    return 'but a workload must not choose the host; only {cluster} may stand there';
  return isWebAddress(template.replace(PLACEHOLDER, 'x'))
    ? undefined
    : 'give an https:// address with no spaces, as in https://logs.example.com/?pod={pod}';
}

const linkSchema = z.strictObject({
  name: typedText(
    z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N} .-]{0,39}$/u, 'use up to 40 letters, digits and spaces, as in Logs'),
  ),
  url: z
    .string()
    .max(1000)
    .superRefine((template, context) => {
      const message = templateProblem(template);
      if (message !== undefined) context.addIssue({ code: 'custom', input: template, message });
    }),
});

export const linksShape = {
  links: oneOrMany(linkSchema)
    .refine((links) => links.length <= 6, 'give at most 6 links')
    .describe('Addresses for each notice, with values such as {namespace}.')
    .optional(),
  runbookHosts: oneOrMany(
    z
      .string()
      .toLowerCase()
      .regex(
        /^(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*$/,
        'give a host with no https:// or path, as in wiki.example.com or *.example.com',
      )
      .max(253),
  )
    .refine((hosts) => hosts.length <= 20, 'give at most 20 hosts')
    .describe("The hosts to which a workload's podmedic/runbook may lead.")
    .optional(),
};
export type LinkSettings = z.infer<z.ZodObject<typeof linksShape>>;

export interface Link {
  readonly name: string;
  readonly url: string;
}
