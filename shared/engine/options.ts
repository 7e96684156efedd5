import type { ClusterBounds } from '../guards/guard.ts';
import type { PolicySet } from '../model/policy.ts';
import type { Cluster, ClusterReader } from '../model/ports/cluster.ts';
import type { EvidenceStore } from '../model/ports/evidence-store.ts';
import type { Table } from '../model/ports/table.ts';
import type { Logger, Meter } from '../model/ports/telemetry.ts';
import type { Clock } from '../model/time.ts';

/** Enough to read and decide. */
export interface ReadOptions {
  readonly cluster: ClusterBounds & { readonly api: ClusterReader };
  readonly table: Pick<Table, 'get' | 'list' | 'due'>;
  readonly policies: () => PolicySet | Promise<PolicySet>;
  /** Ours. Wake times, leases, pauses and acknowledgements go by it; incidents go by the cluster's. */
  readonly clock: Clock;
  /** Whether to ask when a Secret was edited. A deployed role may not, and a refusal there could raise an alarm. */
  readonly asksAboutSecrets?: boolean;
}

export interface EngineOptions extends ReadOptions {
  readonly cluster: ClusterBounds & { readonly api: Cluster };
  readonly table: Table;
  readonly evidence: EvidenceStore;
  readonly log: Logger;
  readonly meter: Meter;
  /** No other worker can be running, so a lease that is not this one's was left by one that died. */
  readonly soleWorker?: boolean;
  /** How long a resolved incident is kept. The default is 90 days. */
  readonly retention?: number;
}

/** The time by the cluster's clock, which is the one that its objects' timestamps go by. */
export const clusterTime = ({ clock, cluster }: ReadOptions): number => clock() + cluster.api.clockSkew();
