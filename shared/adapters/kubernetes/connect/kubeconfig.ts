import type { Connection } from './connection.ts';
import { type ConnectOptions, locateCluster } from './find-cluster.ts';

/** The cluster that kubectl would use. It makes no request. */
export const connect = (options: ConnectOptions): Promise<Connection> =>
  locateCluster(options, () => import('./client-node.ts'));
