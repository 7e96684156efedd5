// How the exporter's code gets into its pod: in ConfigMaps, for a stock Node.js image, or in an image of its own.
import { gzipSync } from 'node:zlib';
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { Plain } from '../model/plain.ts';
import { digest } from './names.ts';
import type { Manifest } from './objects.ts';
import { DEFAULT_IMAGE, type ExporterChoices } from './settings.ts';

/** A client-side apply copies an object into an annotation of at most 256 KiB. In base64, a part fills two thirds of that. */
const PART_BYTES = 128 * 1024;

const UNPACK = `const fs = require('fs');
const parts = fs.readdirSync('/code').filter((file) => file.startsWith('exporter')).sort();
const packed = Buffer.concat(parts.map((file) => fs.readFileSync('/code/' + file)));
fs.writeFileSync('/app/exporter.mjs', require('zlib').gunzipSync(packed));`;

export interface ExporterCode {
  readonly image: string;
  readonly path: string;
  readonly configMaps: readonly Manifest[];
  /** Less what it shares with the exporter's own container. */
  readonly unpack?: Plain<V1Container>;
  readonly volumeMounts?: Plain<V1Container>['volumeMounts'];
  readonly volumes?: Plain<V1PodSpec>['volumes'];
}

/** `bundle` is the content of dist/exporter.mjs. */
export function exporterCode(
  { prebuiltImage, image = DEFAULT_IMAGE }: ExporterChoices,
  bundle: Uint8Array,
  metadata: Manifest['metadata'],
): ExporterCode {
  if (prebuiltImage !== undefined) return { image: prebuiltImage, path: '/app/dist/exporter.mjs', configMaps: [] };

  const packed = gzipSync(bundle, { level: 9 });
  const configMaps = Array.from({ length: Math.ceil(packed.length / PART_BYTES) }, (_, index): Manifest => {
    const part = packed.subarray(index * PART_BYTES, (index + 1) * PART_BYTES);
    return {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      // Named by content, it cannot change under a running pod, and a new version rolls the Deployment.
      metadata: { ...metadata, name: `${metadata.name}-${digest(part, 10)}` },
      immutable: true,
      binaryData: { [`exporter.mjs.gz.${String(index).padStart(2, '0')}`]: part.toString('base64') },
    };
  });
  return {
    image,
    path: '/app/exporter.mjs',
    configMaps,
    unpack: {
      name: 'unpack',
      command: ['node', '-e', UNPACK],
      volumeMounts: [
        { name: 'code', mountPath: '/code', readOnly: true },
        { name: 'app', mountPath: '/app' },
      ],
    },
    volumeMounts: [{ name: 'app', mountPath: '/app', readOnly: true }],
    volumes: [
      { name: 'code', projected: { sources: configMaps.map(({ metadata: { name } }) => ({ configMap: { name } })) } },
      { name: 'app', emptyDir: { sizeLimit: '16Mi' } },
    ],
  };
}
