import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { exporterManifests } from '../../../shared/deploy/exporter-manifests.ts';
import { installationOf } from '../../../shared/deploy/names.ts';
import { resolveCluster } from '../../../shared/deploy/settings.ts';

it("carries the exporter's built bundle, in parts that a client-side apply takes with room to spare", () => {
  const bundle = readFileSync('dist/exporter.mjs');
  const place = { deployment: 'podmedic', partition: 'aws', account: '123456789012', region: 'eu-west-1' };
  const installation = installationOf(resolveCluster({}, { name: 'dev' }), place);
  const manifests: any[] = exporterManifests(installation, bundle, 'podmedic-manifests');
  const configMaps = manifests.filter(({ kind }) => kind === 'ConfigMap');
  const parts = configMaps.map(({ binaryData }) => Buffer.from(Object.values(binaryData).join(), 'base64'));
  expect(gunzipSync(Buffer.concat(parts)).equals(bundle)).toBe(true);
  for (const configMap of configMaps) expect(JSON.stringify(configMap).length).toBeLessThan(0.7 * 256 * 1024);
});

it.each([
  [{ requests: { memory: '512Mi' } }, { requests: { cpu: '10m', memory: '512Mi' }, limits: { memory: '512Mi' } }],
  [{ limits: { memory: '72Mi' } }, { requests: { cpu: '10m', memory: '72Mi' }, limits: { memory: '72Mi' } }],
  [{ limits: { cpu: '1' } }, { requests: { cpu: '10m', memory: '80Mi' }, limits: { cpu: '1', memory: '256Mi' } }],
])('runs a prebuilt image with no ConfigMap, with the resources %j', (resources, expected) => {
  const prebuiltImage = `registry.example/exporter@sha256:${'a'.repeat(64)}`;
  const exporter = { prebuiltImage, resources, labels: { team: 'ops', 'podmedic/deployment': 'other' } };
  const place = { deployment: 'podmedic', partition: 'aws', account: '123456789012', region: 'eu-west-1' };
  const installation = installationOf(resolveCluster({ exporter }, { name: 'dev' }), place);
  const manifests: any[] = exporterManifests(installation, Buffer.of(), 'podmedic-manifests');
  const { metadata, spec } = manifests.at(-1).spec.template;
  expect([manifests.filter(({ kind }) => kind === 'ConfigMap'), spec.initContainers]).toEqual([[], undefined]);
  expect(spec.containers[0]).toMatchObject({ image: prebuiltImage, resources: expected });
  expect(readFileSync('Dockerfile', 'utf8')).toContain(
    JSON.stringify(spec.containers[0].command).replaceAll(',', ', '),
  );
  expect(metadata.labels).toMatchObject({ team: 'ops', 'podmedic/deployment': 'podmedic' });
});
