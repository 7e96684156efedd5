// Lambda allows 4 KB of environment, and an SSM parameter as much. So what the notify function is told of a hundred
// destinations and their links is cut into parts: the first for its environment, and the others for SSM.
import * as z from 'zod';
import { parameterNames, parseParameter } from '../model/deployment.ts';
import { type DestinationConfig, destinationSchema } from '../model/destination.ts';
import { linksShape } from '../model/links.ts';
import type { Presentation } from '../model/notice-settings.ts';

/** Room is left for the function's other variables, and for names that are known only at deploy time. */
const LARGEST_PART = 2600;
const MOST_IN_A_PART = 20;
const TOKEN_GROWS_BY = 110;

const partSchema = z.object({
  version: z.literal(1),
  destinations: z.array(destinationSchema).optional(),
  ...linksShape,
  hasButtons: z.boolean().optional(),
});
export type NoticePart = Omit<z.infer<typeof partSchema>, 'version'>;

const sizeOf = (part: unknown): number => {
  const text = JSON.stringify(part);
  return Buffer.byteLength(text) + (text.split('${Token[').length - 1) * TOKEN_GROWS_BY;
};

function inParts<T>(items: readonly T[]): T[][] {
  const parts: T[][] = [];
  for (const item of items) {
    const last = parts.at(-1);
    if (last && last.length < MOST_IN_A_PART && sizeOf([...last, item]) <= LARGEST_PART) last.push(item);
    else parts.push([item]);
  }
  return parts;
}

export function splitSettings(
  destinations: readonly DestinationConfig[],
  { links = [], runbookHosts = [], hasButtons }: Presentation,
): { first: DestinationConfig[]; rest: NoticePart[] } {
  const [first = [], ...others] = inParts(destinations);
  const rest = [
    ...others.map((part) => ({ destinations: part })),
    ...inParts(links).map((part) => ({ links: part })),
    ...inParts(runbookHosts).map((part) => ({ runbookHosts: part })),
    ...(hasButtons ? [{ hasButtons }] : []),
  ];
  return { first, rest };
}

export const partText = (part: NoticePart): string => JSON.stringify({ version: 1, ...part });

/** `values` are SSM's, by name. */
export function joinParts(
  values: ReadonlyMap<string, string>,
  name: string,
): { destinations: DestinationConfig[]; presentation: Presentation } {
  const parts = [...values]
    .filter(([parameter]) => parameter.startsWith(parameterNames(name).noticePart('')))
    .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
    .map(([parameter, value]) => parseParameter(partSchema, parameter, value));
  const links = parts.flatMap((part) => part.links ?? []);
  const runbookHosts = parts.flatMap((part) => part.runbookHosts ?? []);
  // During a deploy, a destination can stand both in its old part and in its new one.
  const destinations = [
    ...new Map(parts.flatMap((part) => part.destinations ?? []).map((one) => [one.name, one])).values(),
  ];
  return {
    destinations,
    presentation: { links, runbookHosts, hasButtons: parts.some(({ hasButtons }) => hasButtons) },
  };
}
