// `podmedic diagnose` on objects that a test has built.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { examineSaved } from '../../../cli/diagnose/saved.ts';
import { KINDS } from '../../../shared/model/kubernetes/kinds.ts';
import { ago, NOW } from './pods.ts';

const OUTSIDE_NAMESPACES = ['Node', 'PersistentVolume', 'StorageClass'];

export const object = (kind: string, name: string, { metadata, ...rest }: any = {}) => ({
  apiVersion: KINDS[kind].apiVersion,
  kind,
  metadata: {
    ...{ name, uid: `uid-${kind}-${name}`, creationTimestamp: ago(30 * 86_400) },
    ...(!OUTSIDE_NAMESPACES.includes(kind) && { namespace: 'shop' }),
    ...metadata,
  },
  ...rest,
});

export const about = ({ kind, metadata: { namespace, name, uid } }: any, event: any) => ({
  ...event,
  metadata: { ...event.metadata, name: `${name}.${event.metadata.name}` },
  involvedObject: { kind, namespace, name, uid },
});

/** `files` are written beside the objects, by their paths. */
export async function survey(items: any[], { files = {}, now = NOW, ...options }: any = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'podmedic-objects-'));
  try {
    const all = { ...(items.length > 0 && { 'objects.json': JSON.stringify({ kind: 'List', items }) }), ...files };
    for (const [path, text] of Object.entries<string>(all)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return await examineSaved([folder], [], { output: 'json', ...options }, now ?? undefined);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const findingsIn = async (...items: any[]) => (await survey(items)).findings;
