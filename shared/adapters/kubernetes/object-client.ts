// client-node's typed API, for the calls that are made seldom: the installer's and doctor's. Nothing that runs all
// day imports this file; docs/performance.md says why. The bytes go through our transport, for its time limits and
// its renewal of credentials.
import {
  ApiException,
  createConfiguration,
  KubernetesObjectApi,
  ResponseContext,
  ServerConfiguration,
  wrapHttpLibrary,
} from '@kubernetes/client-node';
import type { KubernetesCluster } from './cluster.ts';
import { type Status, statusOf } from './http/failures.ts';
import { jsonOrText } from './http/transport.ts';

export function objectClient(cluster: KubernetesCluster): KubernetesObjectApi {
  const httpApi = wrapHttpLibrary({
    async send(request) {
      const { pathname, search } = new URL(request.getUrl());
      const sent = request.getBody();
      const { status, body } = await cluster.request({
        method: request.getHttpMethod(),
        path: pathname + search,
        contentType: request.getHeaders()['Content-Type'],
        body: typeof sent === 'string' ? JSON.parse(sent) : undefined,
      });
      const text = JSON.stringify(body);
      return new ResponseContext(
        status,
        { 'content-type': 'application/json' },
        { text: () => Promise.resolve(text), binary: () => Promise.resolve(Buffer.from(text)) },
      );
    },
  });
  // Only the path of this address is used.
  const baseServer = new ServerConfiguration('https://cluster.invalid', {});
  return new KubernetesObjectApi(createConfiguration({ baseServer, httpApi }));
}

/** What the cluster answered, if it refused the call. Any other error is thrown again. */
export function refusalIn(error: unknown): Status {
  if (!(error instanceof ApiException)) throw error;
  return statusOf(jsonOrText(String(error.body)), error.code);
}
