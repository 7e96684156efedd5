import { type Kind, KINDS } from '../../../model/kubernetes/kinds.ts';
import type { ListOptions } from '../../../model/ports/cluster.ts';
import { SECOND } from '../../../model/time.ts';
import { MalformedError, type RawObject } from './json-scan.ts';
import { type ListEnd, ListSplitter } from './json-streams.ts';
import { describe, pathOf } from './paths.ts';
import type { Transport } from './transport.ts';

const PAGE_SIZE = { least: 500, most: 2500 };

/** For each page, etcd counts all that is still to come. So a long list goes on in larger pages. */
const pageSizeAfter = (listed: number): number =>
  Math.min(PAGE_SIZE.most, Math.max(PAGE_SIZE.least, Math.floor(listed / 4)));

export interface PageOptions extends ListOptions {
  readonly continueToken?: string;
  /** How many items the earlier pages held. */
  readonly listed?: number;
  readonly signal?: AbortSignal;
  readonly idleTimeout?: number;
}

/** Streams one page of a consistent list. If it throws, some of the page's items may have been handed on. */
export async function listPage(
  transport: Transport,
  kind: Kind,
  {
    namespace,
    labelSelector,
    fieldSelector,
    continueToken,
    listed = 0,
    signal,
    idleTimeout = 15 * SECOND,
  }: PageOptions,
  onItem: (item: RawObject) => void,
): Promise<ListEnd> {
  const { apiVersion, resource } = KINDS[kind];
  const address = { apiVersion, resource, namespace };
  const query = { limit: pageSizeAfter(listed), continue: continueToken, labelSelector, fieldSelector };
  const splitter = new ListSplitter(onItem);
  const doing = describe('list', address);
  return namingCluster(transport, doing, async () => {
    await transport.stream({ path: pathOf(address), query, signal, idleTimeout, compress: true }, doing, {
      onText: (text) => {
        splitter.push(text);
      },
    });
    return splitter.end();
  });
}

/** The scanner knows only what is wrong with a reply; this adds whose reply it was. */
export async function namingCluster<T>(transport: Transport, doing: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new MalformedError(
      `Asked to ${doing}, cluster ${transport.connection.name} sent a reply that cannot be read: ${error.message}. Check that its address is that of a Kubernetes API server.`,
    );
  }
}
