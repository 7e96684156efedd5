import * as z from 'zod';
import { UserError } from '../../model/errors.ts';
import { type Controller, controllerSchema } from '../../model/kubernetes/controller.ts';
import { builtInKind, type Kind, KINDS, type ObjectOf } from '../../model/kubernetes/kinds.ts';
import { listOf } from '../../model/kubernetes/lenient.ts';
import { lastEditOf } from '../../model/kubernetes/managed-fields.ts';
import { type ObjectRef, objectSchema } from '../../model/kubernetes/meta.ts';
import type { Cluster, ConfigKind, ListOptions, Write, WriteResult } from '../../model/ports/cluster.ts';
import type { RequestLimit } from '../../model/request-limit.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import type { Connection } from './connect/connection.ts';
import { errorFor } from './http/failures.ts';
import { MalformedError } from './http/json-scan.ts';
import { MAX_OBJECT_LENGTH } from './http/json-streams.ts';
import { listPage, namingCluster } from './http/list-page.ts';
import { LogTail, TAIL_LINES } from './http/log-tail.ts';
import { asObject, parseObject } from './http/parse-object.ts';
import { type Address, describe, groupPath, isPossible, isPossibleApiVersion, pathOf } from './http/paths.ts';
import { patiently } from './http/retry.ts';
import { type ApiRequest, type HttpResult, jsonOrText, Transport } from './http/transport.ts';
import { sharingWith } from './http/sharing.ts';
import { requestFor, resultOf } from './http/writes.ts';

const TIMEOUT = 10 * SECOND;
/** Logs come from the node, which may be lost. */
const LOG_TIMEOUT = 5 * SECOND;
/** With TIMEOUT, this keeps a write within the 15 s that the port promises. */
const RECHECK_TIMEOUT = 4 * SECOND;
/** What the API server itself says, in place of a Status, of a group or a kind that it does not have. So do gateways. */
const UNKNOWN_PATH = '404 page not found\n';
/** With no other type to fall back on, so that a server which cannot do this sends nothing. */
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const DISCOVERY_LIFETIME = 10 * MINUTE;

const discoverySchema = z.object({
  resources: listOf(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean() })),
});
interface Discovered {
  readonly resource: string;
  readonly namespaced: boolean;
}

/** Only a custom kind can be missing from a cluster. */
type Origin = 'built-in' | 'custom';

export interface ApiReply {
  readonly status: number;
  /** Parsed if it is JSON. */
  readonly body: unknown;
}

export class KubernetesCluster implements Cluster {
  readonly #transport: Transport;
  readonly #discovered = new Map<string, Discovered & { readonly at: number }>();

  constructor(
    private readonly connection: Connection,
    limit?: RequestLimit,
  ) {
    this.#transport = new Transport(connection, limit);
  }

  async get<K extends Kind>(kind: K, namespace: string, name: string): Promise<ObjectOf<K> | undefined> {
    const { apiVersion, resource } = KINDS[kind];
    return this.#getAt({ apiVersion, resource, namespace, name }, (body) => asObject(kind, body), 'built-in');
  }

  async list<K extends Kind>(kind: K, options: ListOptions): Promise<ObjectOf<K>[]> {
    if (kind === 'VerticalPodAutoscaler' && !(await this.#discover(KINDS[kind].apiVersion, kind))) return [];
    const pages: (ObjectOf<K> | undefined)[][] = [];
    let continueToken: string | undefined;
    do {
      ({ continueToken } = await patiently(async () => {
        const page: (ObjectOf<K> | undefined)[] = [];
        const end = await listPage(this.#transport, kind, { ...options, continueToken }, (item) =>
          page.push(sharingWith(page.at(-1), parseObject(kind, item))),
        );
        pages.push(page);
        return end;
      }));
    } while (continueToken !== undefined);
    return pages.flat().filter((object) => object !== undefined);
  }

  async getCustom(ref: Omit<ObjectRef, 'uid'>): Promise<Controller | undefined> {
    const address = await this.#addressOf(ref);
    const object = address && (await this.#getAt(address, (body) => controllerSchema.safeParse(body).data, 'custom'));
    return object && { ...object, apiVersion: ref.apiVersion, kind: ref.kind };
  }

  async lastEdit(kind: ConfigKind, namespace: string, name: string): Promise<number | undefined> {
    const address = { apiVersion: 'v1', resource: `${kind.toLowerCase()}s`, namespace, name };
    if (!isPossible(address)) return undefined;
    const { refusal, body } = await this.#call({ path: pathOf(address), accept: METADATA_ONLY });
    if (refusal && refusal.code !== 404) throw errorFor(this.connection.name, describe('get', address), refusal);
    const object = refusal ? undefined : objectSchema.safeParse(body).data;
    return object && lastEditOf(object);
  }

  async logs(
    { namespace, name }: { namespace: string; name: string },
    container: string,
    previous: boolean,
  ): Promise<string | undefined> {
    const address = { apiVersion: 'v1', resource: 'pods', namespace, name, subresource: 'log' };
    if (!isPossible(address)) return undefined;
    // limitBytes counts from the start of the tail, so it is only a backstop: what it cuts is the end.
    const query = { container, previous, tailLines: TAIL_LINES, limitBytes: 8 * 1024 * 1024 };
    const tail = new LogTail();
    const { refusal } = await this.#transport.send(
      { path: pathOf(address), query, timeout: LOG_TIMEOUT },
      {
        onText: (text) => {
          tail.push(text);
        },
      },
    );
    // 400: the container has not started, or has no previous run.
    if (refusal?.genuine && (refusal.code === 400 || refusal.code === 404)) return undefined;
    if (refusal) throw errorFor(this.connection.name, describe('get', address), refusal);
    const log = tail.end();
    // The kubelet says this with 200, as if it were the log.
    return /^unable to retrieve container logs for \S+\s*$/.test(log) ? undefined : log;
  }

  async write(write: Write): Promise<WriteResult> {
    const { target } = write;
    // The API server reads an empty UID in a patch as "any".
    if (write.verb !== 'event' && target.uid === '') {
      return { outcome: 'refused', message: `${target.kind}/${target.name} has no UID to make the change depend on` };
    }
    const own = write.verb === 'event' ? { apiVersion: 'v1', resource: 'events' } : await this.#addressOf(target);
    if (!own || !isPossible(own)) return { outcome: 'gone' };
    // Told to evict a pod of another UID, the API server tries for ten seconds before it says no.
    if (write.verb === 'evict' && (await this.#isReplaced(own, target.uid))) return { outcome: 'gone' };

    const { verb, address, ...request } = requestFor(write, own, Date.now() + this.clockSkew());
    const { refusal } = await this.#call({ ...request, path: pathOf(address), isOfWrite: true });
    if (!refusal) return { outcome: 'done' };

    if (address.subresource === 'resize' && refusal.code === 404 && !(await this.#isReplaced(own, target.uid))) {
      return { outcome: 'refused', message: 'it has no pods/resize, which is on by default from Kubernetes 1.33' };
    }
    const result = resultOf(write, refusal);
    if (!result) throw errorFor(this.connection.name, describe(verb, address), refusal);
    // A wrong UID is a 409 or a 422, by verb and subresource, in words that vary by version. Looking is surer.
    const doubtful = (write.verb === 'patch' || write.verb === 'delete') && [409, 422].includes(refusal.code);
    return doubtful && (await this.#isReplaced(own, target.uid)) ? { outcome: 'gone' } : result;
  }

  clockSkew(): number {
    return this.#transport.clockSkew;
  }

  /** Any call, with any status returned rather than thrown. It throws only if the cluster cannot be reached. */
  async request(request: ApiRequest): Promise<ApiReply> {
    const { code, body } = await this.#call(request);
    return { status: code, body };
  }

  close(): void {
    this.#transport.close();
  }

  async #call(request: ApiRequest): Promise<HttpResult & { readonly body: unknown }> {
    let text = '';
    const onText = (more: string): void => {
      text += more;
      if (text.length > MAX_OBJECT_LENGTH) throw new UserError(`Cluster ${this.connection.name} sent over 16 MiB.`);
    };
    const outcome = await this.#transport.send({ timeout: TIMEOUT, ...request }, { onText });
    return { ...outcome, body: outcome.refusal ? outcome.refusal.body : jsonOrText(text) };
  }

  /** Undefined only for a 404. */
  #read<T>(
    path: string,
    doing: string,
    parse: (body: unknown) => T | undefined,
    origin: Origin,
  ): Promise<T | undefined> {
    const attempt = async (): Promise<T | undefined> => {
      const { refusal, body } = await this.#call({ path });
      // A load balancer with no backend says 404 too, and that must not read as "deleted".
      const isUnknownKind = origin === 'custom' && body === UNKNOWN_PATH;
      if (refusal?.code === 404 && (refusal.genuine || isUnknownKind)) return undefined;
      if (refusal) throw errorFor(this.connection.name, doing, refusal);
      const value = parse(body);
      if (value === undefined) throw new MalformedError('it is not a Kubernetes object');
      return value;
    };
    return namingCluster(this.#transport, doing, () => patiently(attempt));
  }

  async #getAt<T>(address: Address, parse: (body: unknown) => T | undefined, origin: Origin): Promise<T | undefined> {
    return isPossible(address) ? this.#read(pathOf(address), describe('get', address), parse, origin) : undefined;
  }

  async #isReplaced(address: Address, uid: string): Promise<boolean> {
    const { refusal, body } = await this.#call({ path: pathOf(address), timeout: RECHECK_TIMEOUT, isOfWrite: true });
    if (refusal) return refusal.code === 404 && refusal.genuine;
    return (objectSchema.safeParse(body).data?.metadata.uid ?? uid) !== uid;
  }

  async #addressOf(ref: Omit<ObjectRef, 'uid'>): Promise<Address | undefined> {
    const { namespace, name } = ref;
    const builtIn = builtInKind(ref);
    if (builtIn) return { apiVersion: KINDS[builtIn].apiVersion, resource: KINDS[builtIn].resource, namespace, name };
    const found = await this.#discover(ref.apiVersion, ref.kind);
    return (
      found && {
        apiVersion: ref.apiVersion,
        resource: found.resource,
        namespace: found.namespaced ? namespace : '',
        name,
      }
    );
  }

  /** Only what exists is cached: anyone who can create a pod can make up kinds of owner. */
  async #discover(apiVersion: string, kind: string): Promise<Discovered | undefined> {
    if (!isPossibleApiVersion(apiVersion)) return undefined;
    const key = `${apiVersion} ${kind}`;
    const known = this.#discovered.get(key);
    if (known && Date.now() - known.at < DISCOVERY_LIFETIME) return known;

    const group = await this.#read(
      groupPath(apiVersion),
      `discover ${apiVersion}`,
      (body) => discoverySchema.safeParse(body).data,
      'custom',
    );
    const entry = group?.resources?.find((candidate) => candidate.kind === kind && !candidate.name.includes('/'));
    if (!entry) return undefined;
    const found = { resource: entry.name, namespaced: entry.namespaced, at: Date.now() };
    this.#discovered.set(key, found);
    return found;
  }
}
