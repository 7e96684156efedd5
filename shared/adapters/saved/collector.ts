// Turns the values of a dump into objects: unwraps lists, works out missing kinds, and converts between the APIs of one kind.
import { KINDS, type Kind } from '../../model/kubernetes/kinds.ts';
import { SERVICE_NAME_LABEL } from '../../model/kubernetes/service.ts';
import { fieldAt, isRecord, textAt } from './documents.ts';
import { LIMITS } from './limits.ts';
import type { LogName } from './logs.ts';
import type { Store } from './store.ts';
import type { Sink } from './stream.ts';

type Fields = Record<string, unknown>;

/** The API server leaves `kind` out of a list's items, and in YAML the list's own comes after them. */
function kindByShape(value: Fields): Kind | undefined {
  if (isRecord(value.involvedObject) || isRecord(value.regarding)) return 'Event';
  if (Array.isArray(fieldAt(value, 'spec', 'containers'))) return 'Pod';
  return isRecord(fieldAt(value, 'status', 'nodeInfo')) ? 'Node' : undefined;
}

function asCoreEvent(event: Fields): Fields {
  if (!isRecord(event.regarding)) return event;
  const {
    regarding,
    note,
    deprecatedCount,
    deprecatedFirstTimestamp,
    deprecatedLastTimestamp,
    deprecatedSource,
    ...rest
  } = event;
  return {
    ...rest,
    apiVersion: 'v1',
    involvedObject: regarding,
    message: note,
    count: deprecatedCount,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
    source: deprecatedSource,
  };
}

function asSlice(endpoints: Fields): Fields {
  const [namespace, name] = [textAt(endpoints, 'metadata', 'namespace'), textAt(endpoints, 'metadata', 'name')];
  const subsets: unknown[] = Array.isArray(endpoints.subsets) ? endpoints.subsets : [];
  return {
    apiVersion: KINDS.EndpointSlice.apiVersion,
    kind: 'EndpointSlice',
    metadata: { namespace, name, labels: { [SERVICE_NAME_LABEL]: name } },
    endpoints: subsets
      .flatMap((subset) => fieldAt(subset, 'addresses') ?? [])
      .map(() => ({ conditions: { ready: true } })),
  };
}

export class Collector implements Sink {
  /** How many objects and logs have been found, repeats included. */
  found = 0;
  /** Items that wait for their list to say what they are, as JSON, which takes less room. */
  private unnamed: string[] = [];

  constructor(private readonly store: Store) {}

  item(value: unknown, depth = 0): void {
    if (!isRecord(value) || depth > LIMITS.depth) return;
    // A list inside a list, or a line of `kubectl get --watch --output-watch-events`.
    if (Array.isArray(value.items)) this.end(value, depth + 1);
    else if (typeof value.type === 'string' && isRecord(value.object)) this.item(value.object, depth + 1);
    else if (textAt(value, 'metadata', 'name') !== '') {
      const kind = textAt(value, 'kind') || kindByShape(value);
      if (kind) this.add(value, kind, textAt(value, 'apiVersion'));
      else this.unnamed.push(this.store.serialise(value));
    }
  }

  end(document: unknown, depth = 0): void {
    const items = Array.isArray(document) ? document : fieldAt(document, 'items');
    if (Array.isArray(items)) for (const value of items) this.item(value, depth);
    else this.item(document, depth);

    const kind = /^(\w+)List$/.exec(textAt(document, 'kind').slice(0, 100))?.[1];
    const unnamed = this.unnamed.splice(0);
    if (kind) for (const json of unnamed) this.add(JSON.parse(json) as Fields, kind, textAt(document, 'apiVersion'));
  }

  log(name: LogName, tail: string): void {
    this.found++;
    this.store.addLog(name, tail);
  }

  /** An object that was also saved whole stays as it is. */
  described(object: Fields): void {
    const [kind, namespace, name] = [
      textAt(object, 'kind'),
      textAt(object, 'metadata', 'namespace'),
      textAt(object, 'metadata', 'name'),
    ];
    const isKnown = this.store.get(kind === 'Endpoints' ? 'EndpointSlice' : kind, namespace, name);
    if (isKnown && (kind === 'Endpoints' || !Number.isNaN(isKnown.version))) return;
    if (kind === 'Node' && !isKnown) this.store.hasOnlySomeNodes = true;
    this.add(object, kind, '');
  }

  private add(value: Fields, kind: string, version: string): void {
    this.found++;
    const apiVersion = version || (Object.hasOwn(KINDS, kind) ? KINDS[kind as Kind].apiVersion : '');
    const object = { ...value, apiVersion, kind };
    this.store.add(kind === 'Event' ? asCoreEvent(object) : kind === 'Endpoints' ? asSlice(object) : object);
  }
}
