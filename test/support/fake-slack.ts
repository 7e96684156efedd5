// A server on loopback that answers as Slack's docs say, for incoming webhooks and for the Web API.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { blockKitProblems, type SlackPayload, textsOf } from './block-kit.ts';

export interface SlackPost extends SlackPayload {
  /** The ID of the channel, or the path of the webhook. */
  channel: string;
  ts: string;
  thread_ts?: string;
  reply_broadcast?: boolean;
  at: number;
  edits: number;
}

/** An answer in place of Slack's own. `silence` leaves the connection open, and `reset` cuts it. */
export type Fault = { status: number; body?: string; headers?: Record<string, string> } | 'silence' | 'reset';

export const FAULTS = {
  '429': { status: 429, headers: { 'retry-after': '2' }, body: 'rate_limited' },
  '500': { status: 500, body: 'rollup_error' },
  'ok: false': { status: 200, body: '{"ok":false,"error":"internal_error"}' },
  silence: 'silence',
} satisfies Record<string, Fault>;

const WEBHOOK_KEY = 'Wh00kS3cretK3y';
const CHANNELS: Record<string, string> = { '#ops': 'C0OPS', C0OPS: 'C0OPS', '#team': 'C0TEAM', C0TEAM: 'C0TEAM' };

let presses = 0;

export const SIGNING_SECRET = 'S3cret'.repeat(5);

/** A press as Lambda hands it to a function with a URL. */
export function signedRequest(payload: object, { secret = SIGNING_SECRET, at = Date.now() } = {}) {
  const [body, timestamp] = [
    new URLSearchParams({ payload: JSON.stringify(payload) }).toString(),
    Math.floor(at / 1000),
  ];
  const signature = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  const headers = { 'x-slack-signature': `v0=${signature}`, 'x-slack-request-timestamp': String(timestamp) };
  return { headers, body: Buffer.from(body).toString('base64'), isBase64Encoded: true };
}

export class FakeSlack {
  /** Put together here, so that no scanner takes it for a real one. */
  readonly token = ['xoxb', '1', '2', 'T0k3nS3cret'].join('-');
  /** What Slack accepted, as it now stands. */
  readonly posts: SlackPost[] = [];
  readonly requests: { path: string; at: number; payload: any }[] = [];
  /** Why messages were refused as invalid. A test of a well-behaved client finds it empty. */
  readonly invalid: string[] = [];
  scopes = 'chat:write';
  readonly appToken = ['xapp', '1', 'AppS3cret'].join('-');
  readonly groups: Record<string, string[]> = {};
  /** What was said in answer to presses of buttons. */
  readonly answers: { text: string; response_type: string }[] = [];
  /** The ids of the envelopes that the app has acknowledged. */
  readonly acknowledged: string[] = [];
  fault: (payload: any, path: string) => Fault | undefined = () => undefined;

  private readonly server = createServer((request, response) => void this.handle(request, response));
  readonly sockets = new WebSocketServer({ server: this.server }).on('connection', (socket) => {
    socket.on('message', (data: Buffer) => this.acknowledged.push(JSON.parse(data.toString()).envelope_id));
    socket.send(JSON.stringify({ type: 'hello' }));
  });

  static async start(): Promise<FakeSlack> {
    const slack = new FakeSlack();
    await once(slack.server.listen(0, '127.0.0.1'), 'listening');
    return slack;
  }

  get apiUrl(): string {
    return `${this.origin}/api/`;
  }

  webhook(name = 'ops'): string {
    return `${this.origin}/services/${name}/${WEBHOOK_KEY}`;
  }

  /** The words of each accepted message, in all channels or in those whose ID or path contains `channel`. */
  texts(channel = ''): string[] {
    return this.posts.filter((post) => post.channel.includes(channel)).map((post) => textsOf(post).join('\n'));
  }

  /** The payload that Slack makes of a press. */
  pressOf(user: string, action_id: string, value: string | object) {
    const action = { type: 'button', action_id, action_ts: `1700000000.${++presses}` };
    return {
      type: 'block_actions',
      user: { id: user, username: user.toLowerCase() },
      response_url: `${this.origin}/actions/1`,
      actions: [{ ...action, value: typeof value === 'string' ? value : JSON.stringify(value) }],
    };
  }

  /** Delivers a press by Socket Mode. */
  push(payload: object) {
    const [socket] = this.sockets.clients;
    socket.send(JSON.stringify({ type: 'interactive', envelope_id: `e${++presses}`, payload }));
  }

  async stop(): Promise<void> {
    for (const socket of this.sockets.clients) socket.terminate();
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private get origin(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url ?? '';
    const body = await readText(request).catch(() => '');
    const payload = request.headers['content-type']?.includes('json') ? JSON.parse(body || '{}') : fromForm(body);
    this.requests.push({ path, at: Date.now(), payload });

    const fault = this.fault(payload, path);
    if (fault === 'silence') return;
    if (fault === 'reset') return void request.socket.destroy();
    if (fault) return void response.writeHead(fault.status, fault.headers).end(fault.body);

    if (path.startsWith('/actions/')) {
      this.answers.push(payload);
      return void response.end('ok');
    }
    if (!path.startsWith('/api/')) {
      const [status, answer] = this.webhookAnswer(path, payload);
      return void response.writeHead(status, { 'content-type': 'text/html' }).end(answer);
    }
    const token = path.endsWith('apps.connections.open') ? this.appToken : this.token;
    const authorized = request.headers.authorization === `Bearer ${token}`;
    const result = authorized ? this.apiAnswer(path.slice('/api/'.length), payload) : { error: 'invalid_auth' };
    response
      .writeHead(200, { 'content-type': 'application/json', 'x-oauth-scopes': this.scopes })
      .end(JSON.stringify({ ok: !('error' in result), ...result }));
  }

  private webhookAnswer(path: string, payload: any): [number, string] {
    if (!path.endsWith(`/${WEBHOOK_KEY}`)) return [404, 'no_service'];
    const error = this.errorIn(payload);
    if (error) return [400, error];
    this.accept(path, payload);
    return [200, 'ok'];
  }

  private apiAnswer(method: string, payload: any): object {
    if (method === 'auth.test') return { user: 'podmedic', team: 'Example' };
    if (method === 'apps.connections.open') return { url: this.origin.replace('http', 'ws') };
    if (method === 'usergroups.users.list') {
      return payload.usergroup in this.groups
        ? { users: this.groups[payload.usergroup] }
        : { error: 'no_such_subteam' };
    }
    const channel = CHANNELS[payload.channel];
    // Only chat.postMessage takes a channel's name.
    if (!channel || (method === 'chat.update' && channel !== payload.channel)) return { error: 'channel_not_found' };
    const error = this.errorIn(payload);
    if (error) return { error };
    const find = (ts: string) => this.posts.find((post) => post.channel === channel && post.ts === ts);

    if (method === 'chat.postMessage') {
      if (payload.thread_ts && !find(payload.thread_ts)) return { error: 'thread_not_found' };
      return { channel, ts: this.accept(channel, payload).ts };
    }
    if (method !== 'chat.update') return { error: 'unknown_method' };
    const post = find(payload.ts);
    if (!post) return { error: 'message_not_found' };
    Object.assign(post, { text: payload.text, blocks: payload.blocks, edits: post.edits + 1 });
    return { channel, ts: post.ts };
  }

  private errorIn(payload: SlackPayload): string | undefined {
    if (!payload.text && !payload.blocks) return 'no_text';
    const problems = blockKitProblems(payload);
    this.invalid.push(...problems);
    return problems.length > 0 ? 'invalid_blocks' : undefined;
  }

  private accept(channel: string, payload: any): SlackPost {
    const ts = `1700000000.${String(this.requests.length).padStart(6, '0')}`;
    const post = { ...payload, channel, ts, at: Date.now(), edits: 0 };
    this.posts.push(post);
    return post;
  }
}

function fromForm(body: string): Record<string, unknown> {
  const fields = [...new URLSearchParams(body)];
  const isJson = (key: string) => /^(blocks|reply_broadcast|link_names|unfurl_\w+)$/.test(key);
  return Object.fromEntries(fields.map(([key, value]) => [key, isJson(key) ? JSON.parse(value) : value]));
}
