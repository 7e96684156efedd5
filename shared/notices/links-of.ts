// The links of one notice. Whatever comes from a cluster is escaped, and cannot choose a host.
import { type Link, type LinkSettings, PLACEHOLDER, PLACEHOLDERS } from '../model/links.ts';
import type { IncidentNotice } from '../model/notice.ts';
import { MINUTE } from '../model/time.ts';
import { isWebAddress } from '../model/web-address.ts';

/** Logs are worth reading from a little before the trouble. */
const LEAD_IN = 15 * MINUTE;

const percentEncoded = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/** Through bytes, as encodeURIComponent throws at half a surrogate pair. */
const encoded = (value: string): string =>
  encodeURIComponent(Buffer.from(value).toString()).replace(/[!'()*]/g, percentEncoded);

/** These would end a link in one chat or another. */
const normalised = (url: string): string => new URL(url).href.replace(/[|<>`()[\]{}"' ]/g, percentEncoded);

function valuesOf({
  incident,
  application,
  at,
}: IncidentNotice): Record<(typeof PLACEHOLDERS)[number], string | undefined> {
  const { id, cluster, namespace, workload, pods, container, cause, policy, openedAt, resolvedAt } = incident;
  const slash = workload.indexOf('/');
  return {
    ...{
      cluster,
      namespace,
      cause,
      policy,
      application,
      incident: id,
      pod: pods[0],
      container: container ?? undefined,
    },
    kind: workload.slice(0, slash),
    name: workload.slice(slash + 1),
    from: String(Date.parse(openedAt) - LEAD_IN),
    to: String(Date.parse(resolvedAt ?? at) + LEAD_IN),
  };
}

/** Undefined where the notice lacks a value. One of dots alone would climb the path. */
function filledIn(template: string, values: Readonly<Record<string, string | undefined>>): string | undefined {
  const lacking = [...template.matchAll(PLACEHOLDER)].some(([, word = '']) => /^\.*$/.test(values[word] ?? ''));
  const url = template.replace(PLACEHOLDER, (_, word: string) => encoded(values[word] ?? ''));
  return lacking || !isWebAddress(url) ? undefined : normalised(url);
}

function allowedRunbook(address: string | undefined, hosts: readonly string[]): string | undefined {
  if (address === undefined || !isWebAddress(address)) return undefined;
  const { protocol, host } = new URL(address);
  const isAllowed = hosts.some((allowed) =>
    allowed.startsWith('*.') ? host.endsWith(allowed.slice(1)) : host === allowed,
  );
  return protocol === 'https:' && isAllowed ? normalised(address) : undefined;
}

const LONGEST_URL = 2000;

export function linksOf(notice: IncidentNotice, { links = [], runbookHosts = [] }: LinkSettings): Link[] {
  const values = valuesOf(notice);
  const all = [
    ...links.map(({ name, url }) => ({ name, url: filledIn(url, values) })),
    { name: "The workload's runbook", url: allowedRunbook(notice.runbook, runbookHosts) },
  ];
  return all.flatMap(({ name, url }) => (url === undefined || url.length > LONGEST_URL ? [] : { name, url }));
}
