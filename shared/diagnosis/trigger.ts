// What trouble began with: a release, or an edit to a ConfigMap or Secret that the pods use.
import * as z from 'zod';
import { listOf, maybe, text } from '../model/kubernetes/lenient.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { ConfigKind } from '../model/ports/cluster.ts';
import { HOUR, iso, SECOND } from '../model/time.ts';
import type { Templates, Trigger } from '../model/trigger.ts';
import { oneLine } from '../redaction/printable.ts';
import { timeOf } from './containers.ts';
import { deployedBy } from './deployed-by.ts';
import type { Release } from './release.ts';
import { fieldsChanged } from './template-diff.ts';

/** A program reads its settings when it next starts, which can be well after the edit. */
const JUST_BEFORE = HOUR;
/** A release makes its ConfigMaps and its workload together, and timestamps are in whole seconds. */
const TOGETHER = 5 * SECOND;
const MOST_CONFIGS_READ = 10;

const named = maybe(z.object({ name: text }));
const refs = z.object({ configMapRef: named, secretRef: named });
const keyRefs = z.object({ valueFrom: maybe(z.object({ configMapKeyRef: named, secretKeyRef: named })) });
const containers = listOf(z.object({ envFrom: listOf(refs), env: listOf(keyRefs) }));
const source = z.object({ configMap: named, secret: maybe(z.object({ name: text, secretName: text })) });
const usesSchema = maybe(
  z.object({
    containers,
    initContainers: containers,
    volumes: listOf(source.extend({ projected: maybe(z.object({ sources: listOf(source) })) })),
  }),
);

interface Config {
  readonly kind: ConfigKind;
  readonly name: string;
}

function configsUsedBy(podSpec: unknown): Config[] {
  const spec = usesSchema.parse(podSpec);
  const all = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];
  const whole = all.flatMap(({ envFrom = [] }) => envFrom);
  const keys = all.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const mounted = (spec?.volumes ?? []).flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])]);
  const configMaps = [
    ...whole.map(({ configMapRef }) => configMapRef?.name),
    ...keys.map((from) => from?.configMapKeyRef?.name),
    ...mounted.map(({ configMap }) => configMap?.name),
  ];
  const secrets = [
    ...whole.map(({ secretRef }) => secretRef?.name),
    ...keys.map((from) => from?.secretKeyRef?.name),
    ...mounted.map(({ secret }) => secret?.secretName ?? secret?.name),
  ];
  // Every pod mounts the cluster's certificate.
  const of = (kind: ConfigKind, names: (string | undefined)[]): Config[] =>
    [...new Set(names)].flatMap((name) => (name === undefined || name === 'kube-root-ca.crt' ? [] : { kind, name }));
  return [...of('ConfigMap', configMaps), ...of('Secret', secrets)].slice(0, MOST_CONFIGS_READ);
}

export interface TriggerInput {
  readonly top: KubeObject;
  readonly release: Release | undefined;
  readonly podSpec: unknown;
  readonly since: number;
  /** Undefined for one that does not exist or may not be read. */
  readonly lastEdit: (kind: ConfigKind, name: string) => Promise<number | undefined>;
}

export interface FoundTrigger {
  readonly trigger: Trigger;
  readonly templates?: Templates;
}

async function configEdit({ top, podSpec, since, lastEdit }: TriggerInput): Promise<Trigger | undefined> {
  const edits = await Promise.all(
    configsUsedBy(podSpec).map(async (config) => ({ ...config, at: (await lastEdit(config.kind, config.name)) ?? 0 })),
  );
  const earliest = Math.max(since - JUST_BEFORE, (timeOf(top.metadata.creationTimestamp) ?? 0) + TOGETHER);
  const [edit] = edits.filter(({ at }) => at > earliest && at <= since + TOGETHER).sort((a, b) => b.at - a.at);
  if (!edit) return undefined;
  const nothingElse = { revision: null, lastGood: null, lastGoodServes: false, fields: [] };
  return {
    kind: edit.kind,
    name: oneLine(edit.name, 253),
    at: iso(edit.at),
    ...nothingElse,
    managedBy: deployedBy(top),
  };
}

function ofRelease(top: KubeObject, release: Release): FoundTrigger | undefined {
  const fields = fieldsChanged(release.templates);
  if (fields.length === 0) return undefined;
  const trigger: Trigger = {
    kind: oneLine(top.kind ?? '', 63),
    name: oneLine(top.metadata.name, 253),
    at: iso(release.at),
    revision: release.number ?? null,
    lastGood: release.lastGood?.number ?? null,
    lastGoodServes: release.lastGoodServes,
    fields,
    managedBy: deployedBy(top),
  };
  return { trigger, templates: release.templates };
}

/** A release that changed only annotations is a restart, or a chart's checksum. What it picked up is the real change. */
export async function findTrigger(input: TriggerInput): Promise<FoundTrigger | undefined> {
  const release = input.release && ofRelease(input.top, input.release);
  if (release?.trigger.fields.some(({ path }) => !path.startsWith('metadata.'))) return release;
  const edit = await configEdit(input);
  return edit ? { trigger: edit } : release;
}
