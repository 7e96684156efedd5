// One file of the index of incidents: three lines of JSON. The first has the format and a checksum, the second what
// never changes of each incident, and the third the rest. The third is long, and is parsed only if it is needed.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import type { IncidentHeading } from '../../model/incident-heading.ts';
import { jsonText } from '../../model/json-text.ts';
import type { Item } from '../../model/ports/table.ts';
import { replaceFile } from './durable.ts';

const FORMAT = 1;
const firstLineSchema = jsonText.pipe(z.object({ version: z.literal(FORMAT), sha256: z.string() }));

/** What never changes of an incident. */
export interface Identity {
  /** Of its record's file. */
  readonly name: string;
  readonly id: string;
  readonly openedAt: number;
}

export interface Details extends Pick<Item, 'wakeAt' | 'expiresAt'> {
  /** That of the record's file when it was read, or empty if it had none. */
  readonly fingerprint: string;
  readonly heading: IncidentHeading;
}

export interface IndexFile {
  readonly names: readonly string[];
  readonly ids: readonly string[];
  readonly openedAts: readonly number[];
  detailsAt(position: number): Details | undefined;
}

export const EMPTY: IndexFile = { names: [], ids: [], openedAts: [], detailsAt: () => undefined };

/** Without the fields' names, which would double the file. */
type PackedDetails = [
  fingerprint: string,
  wakeAt: number | null,
  expiresAt: number | null,
  cluster: string,
  namespace: string,
  workload: string,
  cause: string,
  policy: string,
  status: string,
  resolvedAt: string | null,
];

export function detailsText({ fingerprint, wakeAt, expiresAt, heading }: Details): string {
  const { cluster, namespace, workload, cause, policy, status, resolvedAt } = heading;
  const ofRecord = [fingerprint, wakeAt ?? null, expiresAt ?? null] as const;
  const packed: PackedDetails = [...ofRecord, cluster, namespace, workload, cause, policy, status, resolvedAt ?? null];
  return JSON.stringify(packed);
}

function unpack(packed: PackedDetails): Details {
  const [fingerprint, wakeAt, expiresAt, cluster, namespace, workload, cause, policy, status, resolvedAt] = packed;
  const heading = { cluster, namespace, workload, cause, policy, status, resolvedAt: resolvedAt ?? undefined };
  return { fingerprint, wakeAt: wakeAt ?? undefined, expiresAt: expiresAt ?? undefined, heading };
}

export const detailsIn = (text: string): Details => unpack(JSON.parse(text) as PackedDetails);

const checksumOf = (body: string | Buffer): string => createHash('sha256').update(body).digest('hex');

function splitAtNewline(bytes: Buffer): [line: string, rest: Buffer] {
  const end = bytes.indexOf('\n') + 1;
  return [bytes.toString('utf8', 0, end), bytes.subarray(end)];
}

/** A file that is missing, unreadable, damaged or of another format is empty. The records then say it all again. */
export function readIndexFile(path: string): IndexFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch {
    return EMPTY;
  }
  const [firstLine, body] = splitAtNewline(bytes);
  if (firstLineSchema.safeParse(firstLine).data?.sha256 !== checksumOf(body)) return EMPTY;

  // The checksum has shown that the rest is as it was written, in far less time than a schema would take.
  const [identities, details] = splitAtNewline(body);
  let allDetails: PackedDetails[] | undefined;
  return {
    ...(JSON.parse(identities) as Omit<IndexFile, 'detailsAt'>),
    detailsAt(position) {
      allDetails ??= JSON.parse(details.toString()) as PackedDetails[];
      const packed = allDetails[position];
      return packed && unpack(packed);
    },
  };
}

/** Needs neither a lock nor a flush: any version of the file will do, and so will none. */
export async function writeIndexFile(
  path: string,
  rows: readonly Identity[],
  detailsTexts: readonly string[],
): Promise<void> {
  const identities = {
    names: rows.map(({ name }) => name),
    ids: rows.map(({ id }) => id),
    openedAts: rows.map(({ openedAt }) => openedAt),
  };
  const body = `${JSON.stringify(identities)}\n[${detailsTexts.join(',')}]\n`;
  const firstLine = JSON.stringify({ version: FORMAT, sha256: checksumOf(body) });
  try {
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, `${firstLine}\n${body}`, { flush: false });
  } catch {
    // On a read-only or full disk the answer is the same, only slower the next time.
  }
}
