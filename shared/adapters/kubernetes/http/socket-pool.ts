import http, { type Agent } from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { messageOf, UserError } from '../../../model/errors.ts';
import { SECOND } from '../../../model/time.ts';
import type { Connection, TlsSettings } from '../connect/connection.ts';

/** A NAT forgets an idle connection without a word, and a frozen Lambda cannot keep one alive. */
const MAX_IDLE = 45 * SECOND;

/** Keep-alive connections to one cluster, made anew when its certificates change. */
export class SocketPool {
  #current: { tls: TlsSettings; agent: Agent } | undefined;
  #lastUsed = 0;

  constructor(private readonly connection: Connection) {}

  async agentFor(tls: TlsSettings, secure: boolean): Promise<Agent> {
    if (Date.now() - this.#lastUsed > MAX_IDLE) this.dropIdle();
    if (this.#current && sameTls(this.#current.tls, tls)) return this.#current.agent;
    try {
      const agent = this.connection.createAgent ? await this.connection.createAgent(tls) : directAgent(tls, secure);
      this.dropIdle();
      this.#current = { tls, agent };
      return agent;
    } catch (error) {
      throw new UserError(
        `The certificates or the proxy configured for cluster ${this.connection.name} cannot be used: ${messageOf(error)}`,
        { cause: error },
      );
    }
  }

  /** Notes that a request has just ended. */
  touch(): void {
    this.#lastUsed = Date.now();
  }

  dropIdle(): void {
    for (const socket of Object.values(this.#current?.agent.freeSockets ?? {}).flat()) socket?.destroy();
  }

  close(): void {
    this.#current?.agent.destroy();
    this.#current = undefined;
  }
}

function directAgent({ ca, cert, key, allowPartialTrustChain, ...rest }: TlsSettings, secure: boolean): Agent {
  if (!secure) return new http.Agent({ keepAlive: true });
  // One context for all sockets: certificates are parsed once, and a bad one is found before any request.
  const secureContext = createSecureContext({ ca, cert, key, allowPartialTrustChain });
  return new https.Agent({ ...rest, keepAlive: true, secureContext });
}

const sameTls = (a: TlsSettings, b: TlsSettings): boolean =>
  (['ca', 'cert', 'key', 'servername', 'rejectUnauthorized'] as const).every(
    (field) => a[field] === b[field] || String(a[field]) === String(b[field]),
  );
