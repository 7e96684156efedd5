// The test bed's API server, as its administrator. It shares no code with podmedic's own client, and costs a fraction
// of a kubectl process, which matters with thirty scenarios polling at once.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { testBedFolder } from './testbed.ts';

const { clusters, users } = parse(readFileSync(join(testBedFolder(), 'kubeconfig'), 'utf8'));
export const SERVER: string = clusters[0].cluster.server;
export const CA_FILE: string = clusters[0].cluster['certificate-authority'];
export const agent = new Agent({ ca: readFileSync(CA_FILE), keepAlive: true });

/** Returns undefined where a GET or DELETE finds nothing, and throws on any other refusal. */
export function call(method: string, path: string, body?: object): Promise<any> {
  const payload = body ? JSON.stringify(body) : '';
  const headers = {
    authorization: `Bearer ${users[0].user.token}`,
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    'content-length': Buffer.byteLength(payload),
  };
  return new Promise((resolve, reject) => {
    request(SERVER + path, { method, headers, agent }, (response) => {
      text(response).then((answer) => {
        if (response.statusCode < 300) resolve(JSON.parse(answer));
        else if (response.statusCode === 404 && ['GET', 'DELETE'].includes(method)) resolve(undefined);
        else reject(new Error(`${method} ${path}: ${answer}`));
      }, reject);
    })
      .on('error', reject)
      .end(payload);
  });
}

export function pathOf({ apiVersion, kind }: { apiVersion: string; kind: string }, namespace?: string): string {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

export const create = (object: any) => call('POST', pathOf(object, object.metadata.namespace), object);

export async function kubectl(args: string[], input = ''): Promise<string> {
  const running = promisify(execFile)('kubectl', args, { maxBuffer: 1 << 28 });
  running.child.stdin.end(input);
  return (await running).stdout;
}

/** Repeats `check` until it stops throwing. The time-out is for a slow machine; a passing test never waits for it. */
export async function eventually<T>(check: () => T | Promise<T>, timeout = 240_000): Promise<T> {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(1000);
  }
}
