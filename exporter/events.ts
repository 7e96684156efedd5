import type { BusEvent } from '../shared/adapters/aws/event-bridge.ts';
import type { TroubleReport } from '../shared/adapters/kubernetes/watch/watcher.ts';
import {
  EXPORTER_DETAIL_TYPES,
  exporterSource,
  type HeartbeatDetail,
  type TroubleDetail,
  versionFor,
} from '../shared/model/exporter-event.ts';
import { iso } from '../shared/model/time.ts';

/** All that leaves the cluster about an object is named here: identifiers and counts, and no free text. */
export function troubleEvent(cluster: string, { hint, change, trouble, status }: TroubleReport): BusEvent {
  const { kind, namespace, name, uid, owner } = hint;
  const detail: TroubleDetail = {
    version: versionFor(kind),
    change,
    kind,
    namespace,
    name,
    uid,
    owner,
    symptom: trouble?.symptom,
    container: trouble?.container?.slice(0, 63),
    restarts: trouble?.restarts,
    since: trouble && iso(trouble.since),
    fingerprint: status?.fingerprint,
    mostRestarts: status?.restarts,
  };
  return { source: exporterSource(cluster), detailType: EXPORTER_DETAIL_TYPES.trouble, detail };
}

export function heartbeatEvent(
  cluster: string,
  state: Pick<HeartbeatDetail, 'namespace' | 'name' | 'troubled' | 'queued'>,
): BusEvent {
  const detail: HeartbeatDetail = { version: versionFor(), ...state };
  return { source: exporterSource(cluster), detailType: EXPORTER_DETAIL_TYPES.heartbeat, detail };
}
