// An admission webhook of a test's own, on loopback.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { listen } from '../aws/http.ts';
import { create } from './api.ts';
import { testBedFolder } from './testbed.ts';

export interface Webhook {
  kind: 'Mutating' | 'Validating';
  name: string;
  /** In CEL: the new pods that it is asked about. */
  asksIf: string;
  answer(request: any): object | Promise<object>;
}

/** Returns the function that stops its server. */
export async function startWebhook({ kind, name, asksIf, answer }: Webhook) {
  const [keyFile, certFile] = ['key', 'crt'].map((type) => join(testBedFolder(), `${randomUUID()}.${type}`));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1';
  await promisify(execFile)('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile]);
  const [key, cert] = await Promise.all([readFile(keyFile), readFile(certFile)]);

  const server = createServer({ key, cert }, async (incoming, response) => {
    const { request: asked, ...review }: any = await json(incoming);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, response: { uid: asked.uid, ...(await answer(asked)) } }));
  });
  await create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${kind}WebhookConfiguration`,
    metadata: { name },
    webhooks: [
      {
        name,
        clientConfig: { url: `https://${await listen(server)}/`, caBundle: cert.toString('base64') },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
        matchConditions: [{ name: 'asked', expression: asksIf }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
      },
    ],
  });
  return () => void server.close().closeAllConnections();
}

export const GATE = 'gate.podmedic.test';
export const STOPPED_AT_GATE = { hostname: 'unsigned' };

/** Refuses the pods whose spec has STOPPED_AT_GATE. */
export const startGate = () =>
  startWebhook({
    kind: 'Validating',
    name: GATE,
    asksIf: "has(object.spec.hostname) && object.spec.hostname == 'unsigned'",
    answer: () => ({ allowed: false, status: { message: 'images must be signed' } }),
  });
