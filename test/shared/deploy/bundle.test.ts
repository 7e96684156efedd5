import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { exporterManifests } from '../../../shared/deploy/exporter-manifests.ts';
import { installationOf } from '../../../shared/deploy/names.ts';
import { resolveCluster } from '../../../shared/deploy/settings.ts';

it("carries the exporter's built bundle, in a size that a client-side apply takes", () => {
  const bundle = readFileSync('dist/exporter.mjs');
  const place = { deployment: 'podmedic', partition: 'aws', account: '123456789012', region: 'eu-west-1' };
  const installation = installationOf(resolveCluster({}, { name: 'dev' }), place);
  const manifests: any[] = exporterManifests(installation, bundle, 'podmedic-manifests');
  const configMap = manifests.find(({ kind }) => kind === 'ConfigMap');
  expect(gunzipSync(Buffer.from(configMap.binaryData['exporter.mjs.gz'], 'base64')).equals(bundle)).toBe(true);
  expect(JSON.stringify(configMap).length).toBeLessThan(256 * 1024);
});
