import { statusOf } from '../../../diagnosis/fingerprint.ts';
import type { Sensitivity } from '../../../diagnosis/sensitivity.ts';
import { KIND_TRAITS, signsIn } from '../../../diagnosis/watched-kinds.ts';
import type { Hint, HintedStatus, WatchedKind } from '../../../model/hint.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import type { Connection } from '../connect/connection.ts';
import { ExpiredError } from '../http/failures.ts';
import type { RawObject } from '../http/json-scan.ts';
import { listPage } from '../http/list-page.ts';
import { parseObject } from '../http/parse-object.ts';
import { patiently } from '../http/retry.ts';
import { Transport } from '../http/transport.ts';
import { hintOf } from './hint-of.ts';
import { isPlainlyHealthy } from './shortcut.ts';

export interface ScanOptions {
  /** From the page before. Absent: the first page. */
  readonly continueToken?: string;
  /** By our clock; the cluster's skew is added. */
  readonly now: number;
  readonly sensitivity?: Sensitivity;
  readonly signal?: AbortSignal;
  /** Includes what is merely waiting. It may be called twice for one object. */
  readonly onTrouble: (hint: Hint, status: HintedStatus) => void;
  /** Asking for this has every pod parsed in full, which takes several times as long. */
  readonly onHealthyPod?: (pod: Pod) => void;
}

/** So that the pages of a scan share one socket. */
const transports = new WeakMap<Connection, Transport>();

/** Looks through one page of all the cluster's objects of a kind, holding one object at a time. */
export async function scanPage(
  connection: Connection,
  kind: WatchedKind,
  { continueToken, now, sensitivity, signal, onTrouble, onHealthyPod }: ScanOptions,
): Promise<{ continueToken?: string }> {
  const transport = transports.get(connection) ?? new Transport(connection);
  transports.set(connection, transport);
  const onHealthy = kind === 'Pod' ? onHealthyPod : undefined;

  const look = (item: RawObject): void => {
    const clusterNow = now + transport.clockSkew;
    if (!onHealthy && isPlainlyHealthy(kind, item, clusterNow)) return;
    const object = parseObject(kind, item);
    if (!object) return;
    const status = statusOf(object, signsIn(kind, object, clusterNow, sensitivity));
    if (status) onTrouble(hintOf(kind, object), status);
    if (onHealthy && KIND_TRAITS.Pod.troubles(object, clusterNow).length === 0) onHealthy(object);
  };
  const read = async (from: string | undefined): Promise<{ continueToken?: string }> => {
    const end = await patiently(() => listPage(transport, kind, { continueToken: from, signal }, look));
    return end.continueToken === undefined ? {} : { continueToken: end.continueToken };
  };

  try {
    return await read(continueToken);
  } catch (error) {
    if (!(error instanceof ExpiredError) || continueToken === undefined) throw error;
    // A snapshot lasts about five minutes. A sweep needs none, so it takes the server's offer to go on in a newer one.
    return read(error.continueToken);
  }
}
