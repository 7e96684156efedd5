import type { Agent } from 'node:http';

export interface TlsSettings {
  /** PEM; may hold several certificates. Absent: the system's. */
  readonly ca?: string | Buffer;
  readonly cert?: string | Buffer;
  readonly key?: string | Buffer;
  readonly servername?: string;
  readonly rejectUnauthorized?: boolean;
  /** Trusts a certificate in `ca` although it is no root, as kubectl does. */
  readonly allowPartialTrustChain?: boolean;
}

export interface Credentials extends TlsSettings {
  readonly token?: string;
  /** For impersonation and basic authentication. */
  readonly headers?: Readonly<Record<string, string | string[]>>;
  /** Replaces `Connection.server`, where the address has to be looked up. */
  readonly server?: string;
}

/** Where a cluster is, and how to prove to it who we are. */
export interface Connection {
  /** What messages call the cluster. */
  readonly name: string;
  /** The kubeconfig's context, or for EKS the name that "aws eks update-kubeconfig" gives it. */
  readonly context?: string;
  /** A URL, which may have a path, as Rancher's do. */
  readonly server: string;
  /** The context's namespace, or the pod's own. */
  readonly namespace?: string;
  /** Whether these are the credentials of the pod that we run in. */
  readonly inCluster?: boolean;
  /** Called before every request, so it must cache what is costly to get. */
  credentials(): Promise<Credentials>;
  /** Drops what `credentials` has cached. Called after a 401 or a TLS error. */
  refresh?(): void;
  /** Present where the cluster is reached through a proxy. */
  createAgent?(tls: TlsSettings): Promise<Agent>;
}

/** Caches credentials until `expiresAt` or `refresh`. Concurrent callers share one load, and a failure is not kept. */
export function cachedCredentials(
  load: () => Promise<{ credentials: Credentials; expiresAt: number }>,
): Required<Pick<Connection, 'credentials' | 'refresh'>> {
  let cached: { value: Promise<Credentials>; expiresAt: number } | undefined;
  return {
    credentials() {
      if (cached && Date.now() < cached.expiresAt) return cached.value;
      const entry = {
        expiresAt: Infinity,
        value: load().then(
          ({ credentials, expiresAt }) => {
            entry.expiresAt = expiresAt;
            return credentials;
          },
          (error: unknown) => {
            entry.expiresAt = 0;
            throw error;
          },
        ),
      };
      cached = entry;
      return entry.value;
    },
    refresh() {
      cached = undefined;
    },
  };
}
