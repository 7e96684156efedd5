// Stand-ins for EKS and CloudFormation whose answers a test can choose. test/e2e/aws checks real tokens instead.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, vi } from 'vitest';
import { parse } from 'yaml';
import { listen } from '../../support/aws/http.ts';
import { LambdaFunction } from '../../support/aws/lambda.ts';
import { agent, kubectl as kubectlWith, SERVER } from '../../support/cluster/api.ts';
import { ROOT } from '../../support/cluster/testbed.ts';
import { ACCOUNT, REGION } from '../../support/moto.ts';

export { ROOT };

const cleanUps: (() => void)[] = [];
afterAll(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

export function scratch(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'podmedic-deploy-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function serve(server: Server): Promise<string> {
  cleanUps.push(() => server.close().closeAllConnections());
  return `http://${await listen(server)}`;
}

/** Never throws for an exit status. */
export function run(file: string, args: string[], options: { cwd?: string; env?: object } = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const env = {
      PATH: process.env.PATH,
      KUBECACHEDIR: process.env.KUBECACHEDIR,
      KUBECONFIG: process.env.KUBECONFIG ?? '/dev/null',
      ...options.env,
    };
    execFile(file, args, { cwd: options.cwd, env, maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr }),
    ).stdin.end();
  });
}

export const podmedic = (args: string[], options: Parameters<typeof run>[2]) =>
  run(process.execPath, [join(ROOT, 'dist/podmedic.mjs'), ...args], options);

export const kubectl = async (line: string, input?: string) => (await kubectlWith(line.split(' '), input)).trim();

export const importNodeImage = (name: string) =>
  void execFileSync(join(ROOT, 'test/testbed/import-node-image'), [name]);

/** The test bed's API server, for any token. `refuse` can answer in its place. */
export async function clusterFront(refuse: () => number | undefined = () => undefined): Promise<string> {
  const { users } = parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
  return serve(
    createServer((incoming, response) => {
      const status = refuse();
      if (status) return void response.writeHead(status).end('{"kind":"Status","message":"not yet"}');
      const { host, ...headers } = { ...incoming.headers, authorization: `Bearer ${users[0].user.token}` };
      const forwarded = request(SERVER + incoming.url, { method: incoming.method, headers, agent }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      incoming.pipe(forwarded.on('error', () => response.destroy()));
    }),
  );
}

export const issuerOf = (cluster: string) => `oidc.eks.${REGION}.amazonaws.com/id/${cluster.toUpperCase()}`;

export const PRIVATE = {
  resourcesVpcConfig: {
    vpcId: 'vpc-00000001',
    subnetIds: ['subnet-00000001', 'subnet-00000002'],
    clusterSecurityGroupId: 'sg-00000001',
    endpointPublicAccess: false,
    endpointPrivateAccess: true,
  },
};
export const CONFIG_MAP = { accessConfig: { authenticationMode: 'CONFIG_MAP' } };

/** moto knows no authentication mode and no access entry. `clusters` holds what differs from an ordinary one. */
export async function startEks() {
  const clusters = new Map<string, object>();
  /** Groups by `CLUSTER/ROLE-ARN`. */
  const accessEntries = new Map<string, string[]>();
  const state = { denied: /^$/, freeFunctions: 1000 };

  function answer([name, part, id]: string[]) {
    if (name === undefined) return { clusters: [...clusters.keys()] };
    if (!clusters.has(name) || part === 'addons') return undefined;
    if (part === 'access-entries') {
      const kubernetesGroups = accessEntries.get(`${name}/${id}`);
      return kubernetesGroups && { accessEntry: { kubernetesGroups } };
    }
    const ordinary = {
      arn: `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/${name}`,
      status: 'ACTIVE',
      createdAt: 1_700_000_000,
      endpoint: 'https://127.0.0.1:1',
      certificateAuthority: { data: btoa('unused') },
      accessConfig: { authenticationMode: 'API' },
      identity: { oidc: { issuer: `https://${issuerOf(name)}` } },
      resourcesVpcConfig: {
        ...PRIVATE.resourcesVpcConfig,
        endpointPublicAccess: true,
        publicAccessCidrs: ['0.0.0.0/0'],
      },
    };
    return { cluster: { name, ...ordinary, ...clusters.get(name) } };
  }

  const url = await serve(
    createServer(({ url: path }, response) => {
      const fail = (status: number, type: string) =>
        response.writeHead(status, { 'x-amzn-errortype': type }).end(`{"message":"${type}"}`);
      if (state.denied.test(path)) return fail(403, 'AccessDeniedException');
      // It stands in for this one call of Lambda's too.
      const AccountLimit = { UnreservedConcurrentExecutions: state.freeFunctions };
      const body = path.includes('account-settings')
        ? { AccountLimit }
        : answer(path.split('?')[0].split('/').slice(2).map(decodeURIComponent));
      return body ? response.end(JSON.stringify(body)) : fail(404, 'ResourceNotFoundException');
    }),
  );
  return { url, clusters, accessEntries, state };
}

export interface Invocation {
  RequestType: 'Create' | 'Update' | 'Delete';
  PhysicalResourceId?: string;
  ResourceType?: string;
  ResourceProperties?: object;
  OldResourceProperties?: object;
  StackStatus?: string;
  timeoutSeconds?: number;
}

/** Calls a built bundle as CloudFormation does, and returns what it answered. `exporter` replaces the exporter's code. */
export async function invoke(
  kind: 'setup' | 'installer',
  environment: Record<string, string>,
  { StackStatus = 'UPDATE_IN_PROGRESS', timeoutSeconds = 240, ...event }: Invocation,
  exporter?: string,
) {
  const folder = scratch();
  cpSync(join(ROOT, 'dist/functions', kind), folder, { recursive: true });
  if (exporter !== undefined) writeFileSync(join(folder, 'exporter.mjs'), exporter);

  const answers: any[] = [];
  const cloudFormation = await serve(
    createServer(async (incoming, response) => {
      if (incoming.method !== 'PUT') {
        const stacks = `<Stacks><member><StackStatus>${StackStatus}</StackStatus></member></Stacks>`;
        return void response.end(
          `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`,
        );
      }
      // As S3 would: the URL is signed without a content type, and CloudFormation reads no more than this.
      if (incoming.headers['content-type'] || Number(incoming.headers['content-length']) > 4096)
        response.statusCode = 403;
      else answers.push(await json(incoming));
      response.end();
    }),
  );
  const lambda = new LambdaFunction({
    kind,
    arn: kind,
    folder,
    handler: 'index.handler',
    memoryMb: 256,
    timeoutSeconds,
    environment: { AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation, ...environment },
    role: { credentials: { accessKeyId: 'testing', secretAccessKey: 'testing', sessionToken: 'testing' } } as any,
    endpoint: 'http://127.0.0.1:1',
  });
  const ids = { StackId: 'stack', RequestId: 'request', LogicalResourceId: 'Resource', ResourceType: 'Custom::Any' };
  await lambda.invoke({ ...ids, ResponseURL: `${cloudFormation}/answer`, ...event }).finally(() => lambda.stop());
  if (answers.length !== 1) throw new Error(`CloudFormation got ${answers.length} answers`);
  return answers[0] as { Status: string; Reason?: string; PhysicalResourceId: string; Data?: object };
}

export const deletePolicy = (namespace: string) => `version: 1
policies:
  - name: restart
    match: {namespaces: [${namespace}]}
    when: {symptom: crash-loop, restarts: 1}
    then: {action: delete-pod, force: true}
`;

/** Makes the namespace, with a Deployment `web` that always crashes. */
export async function crashLoopIn(namespace: string) {
  await kubectl(`create namespace ${namespace}`);
  await kubectl(`-n ${namespace} create deployment web --image localhost/busybox:1 -- false`);
  const pods = () => kubectl(`-n ${namespace} get pods -o name`);
  const firstPod = await vi.waitUntil(pods, { timeout: 60_000, interval: 500 });
  return { firstPod, pods };
}
