// A server on loopback that answers as the docs of PagerDuty, Teams and Standard Webhooks say.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import type { Fault } from './fake-slack.ts';

export const SERVICES = ['pagerduty', 'teams', 'webhook'] as const;
export type Service = (typeof SERVICES)[number];

const ROUTING_KEY = 'S3cret'.padEnd(32, '0');
const SIGNING_KEY = ['whsec', Buffer.from('S3cret'.repeat(4)).toString('base64')].join('_');

function pagerDutyProblem({ routing_key, event_action, dedup_key = '', payload }: any) {
  if (routing_key !== ROUTING_KEY) return 'routing_key';
  if (dedup_key.length < 1 || dedup_key.length > 255) return 'dedup_key';
  if (event_action === 'resolve') return undefined;
  if (event_action !== 'trigger' || !payload?.source) return 'event';
  if (!payload.summary || payload.summary.length > 1024) return 'summary';
  return ['critical', 'error', 'warning', 'info'].includes(payload.severity) ? undefined : 'severity';
}

function teamsProblem(body: string) {
  const {
    type,
    attachments: [{ contentType, content }],
  } = JSON.parse(body);
  if (Buffer.byteLength(body) > 28_000) return 'too large';
  const isCard = contentType === 'application/vnd.microsoft.card.adaptive' && content.type === 'AdaptiveCard';
  return type === 'message' && isCard ? undefined : 'no card';
}

function webhookProblem(body: string, { headers }: IncomingMessage) {
  try {
    new Webhook(SIGNING_KEY).verify(body, headers as Record<string, string>);
    return undefined;
  } catch (error) {
    return String(error);
  }
}

export class FakeServices {
  readonly accepted: Record<Service, any[]> = { pagerduty: [], teams: [], webhook: [] };
  /** PagerDuty's. A trigger joins the open alert with its key, or else opens one. */
  readonly alerts: { key: string; group: string; isOpen: boolean }[] = [];
  /** Why messages were refused. A test of a well-behaved client finds it empty. */
  readonly invalid: string[] = [];
  readonly requests: Service[] = [];
  fault: (service: Service) => Fault | undefined = () => undefined;
  private readonly server = createServer((request, response) => void this.handle(request, response));

  static async start() {
    const services = new FakeServices();
    await once(services.server.listen(0, '127.0.0.1'), 'listening');
    return services;
  }

  /** A destination's settings, less where its secret is. */
  config(type: Service, more: object = {}): any {
    return { name: type, type, ...(type !== 'teams' && { url: this.urlOf(type) }), ...more };
  }

  secret(type: Service) {
    return { pagerduty: ROUTING_KEY, teams: `${this.urlOf('teams')}?sig=S3cret`, webhook: SIGNING_KEY }[type];
  }

  /** PagerDuty's events about one namespace, as in "trigger" and "resolve". */
  pagesOf(namespace: string): string[] {
    const keys = this.alerts.filter(({ group }) => group === namespace).map(({ key }) => key);
    return this.accepted.pagerduty.filter(({ dedup_key }) => keys.includes(dedup_key)).map((one) => one.event_action);
  }

  async stop() {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private urlOf(type: Service) {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${type}`;
  }

  private async handle(request: IncomingMessage, response: ServerResponse) {
    const service = SERVICES.find((name) => request.url.startsWith(`/${name}`));
    const body = await readText(request).catch(() => '');
    this.requests.push(service);
    const fault = this.fault(service);
    if (fault === 'silence' || body === '') return;
    if (fault === 'reset') return void request.socket.destroy();
    if (fault) return void response.writeHead(fault.status, fault.headers).end(fault.body);

    const payload = JSON.parse(body);
    const problem = {
      pagerduty: () => pagerDutyProblem(payload),
      teams: () => teamsProblem(body),
      webhook: () => webhookProblem(body, request),
    }[service]();
    if (problem) this.invalid.push(`${service}: ${problem}`);
    else this.accepted[service].push(payload);
    if (!problem && service === 'pagerduty') this.page(payload);
    response.writeHead(problem ? 400 : 202).end();
  }

  private page({ dedup_key: key, event_action, payload }: any) {
    const open = this.alerts.find((alert) => alert.key === key && alert.isOpen);
    if (open) open.isOpen = event_action !== 'resolve';
    else if (event_action === 'trigger') this.alerts.push({ key, group: payload.group, isOpen: true });
  }
}
