import { describe, expect, it } from 'vitest';
import { redactObject, secretValuesOf } from '../../../shared/redaction/object.ts';

const reference = { name: 'KEY', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } };
const container = {
  name: 'app',
  image: 'registry.example.com/app:1',
  env: [{ name: 'REGION', value: 'leak-1' }, { name: 'DB_PASSWORD', value: 'leak-2' }, reference],
  command: ['mysql', '-pleak-3'],
  args: ['--port', '80', '--token', 'leak-4', '--api-key=leak 5', 'postgres://u:leak-6@db'],
  livenessProbe: { httpGet: { path: '/health', httpHeaders: [{ name: 'X-Anything', value: 'leak-7' }] } },
};
const metadata = { name: 'cart', namespace: 'shop', uid: 'u' };

describe('redactObject', () => {
  it.each(
    Object.entries({
      'a pod': { spec: { initContainers: [container] }, status: { message: 'login with leak-2 refused' } },
      'a CronJob': { spec: { jobTemplate: { spec: { template: { spec: { containers: [container] } } } } } },
      'a custom owner': {
        spec: { driver: { env: { ANY: 'leak-8' } }, password: 'leak-9', params: [{ name: 'token', value: 'leak-0' }] },
      },
      annotations: {
        metadata: {
          ...metadata,
          managedFields: [{ manager: 'leak' }],
          annotations: {
            'kubectl.kubernetes.io/last-applied-configuration': 'leak',
            'kapp.k14s.io/original': JSON.stringify(container),
          },
        },
      },
    }),
  )('leaves no secret in %s, and does not change its argument', (_, fields) => {
    const object = { metadata, ...fields };
    const before = structuredClone(object);
    expect(JSON.stringify(redactObject(object))).not.toContain('leak');
    expect(object).toEqual(before);
  });

  it('keeps what explains a failure', () => {
    const spec = {
      containers: [container],
      volumes: [{ secret: { secretName: 'tls' } }],
      automountServiceAccountToken: false,
    };
    expect(redactObject({ metadata, spec })).toMatchObject({
      metadata,
      spec: {
        ...spec,
        containers: [
          {
            image: container.image,
            env: [{ name: 'REGION', value: '[redacted]' }, { name: 'DB_PASSWORD', value: '[redacted]' }, reference],
            args: ['--port', '80', '--token', '[redacted]', '--api-key=[redacted]', 'postgres://u:[redacted]@db'],
          },
        ],
      },
    });
  });

  it('drops what is nested too deep to read', () => {
    const deep = Array.from({ length: 20_000 }).reduce((inner) => ({ inner }), { password: 'leak' });
    expect(JSON.stringify(redactObject({ metadata, deep }))).not.toContain('leak');
  });
});

it('secretValuesOf finds literal secrets, but no setting, path or short value', () => {
  const env = Object.entries({
    REGION: 'eu-west-1',
    API_TOKEN: 'long enough',
    USE_AUTH: 'true',
    TLS_KEY: '/etc/tls/tls.key',
    SECRET_NAME: 'cart-secrets',
    DATABASE_URL: 'postgres://app:hunter2@db/shop',
  }).map(([name, value]) => ({ name, value }));
  expect(secretValuesOf([{ metadata, spec: { containers: [{ env }] } }])).toEqual(['long enough', 'hunter2']);
});

it.each([
  'env:\n- name: DB_PASSWORD\n  value: hunter2\n',
  '{"name":"DB_PASSWORD","value":"hunter2"}',
  '{"settings":{"first":{"key":"dbPass","value":"hunter2"}}}',
])('removes the value of a name and value pair from the annotation %j', (note) => {
  const metadata = { name: 'web', namespace: 'shop', uid: '1', annotations: { 'example.com/note': note } };
  expect(redactObject({ metadata }).metadata.annotations['example.com/note']).toBe(
    note.replace('hunter2', '[redacted]'),
  );
});
