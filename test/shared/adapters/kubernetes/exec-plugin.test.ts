import { expect, it } from 'vitest';
import { runExecPlugin } from '../../../../shared/adapters/kubernetes/connect/exec-plugin.ts';

it('tells a plugin what kubectl would about the cluster, and only if it asks', async () => {
  const echo = 'console.log(JSON.stringify({ status: { token: process.env.KUBERNETES_EXEC_INFO } }))';
  const settings = { server: 'https://127.0.0.1:1', 'tls-server-name': 'api', 'proxy-url': 'http://127.0.0.1:2' };
  const extensions = [
    { name: 'other', extension: { a: 1 } },
    { name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } },
  ];
  const context = { name: 'prod', cluster: { ...settings, extensions }, user: {} };
  const told = async (provideClusterInfo: boolean) => {
    const exec = { command: process.execPath, args: ['-e', echo], provideClusterInfo };
    return JSON.parse((await runExecPlugin(exec, context, {}, Buffer.from('ca'))).credentials.token).spec.cluster;
  };
  expect(await told(true)).toEqual({ ...settings, 'certificate-authority-data': 'Y2E=', config: { audience: 'prod' } });
  expect(await told(false)).toBeUndefined();
});
