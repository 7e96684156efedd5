import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import type { Environment } from '../../../model/environment.ts';
import { messageOf, UserError } from '../../../model/errors.ts';
import { instantOf, MINUTE } from '../../../model/time.ts';
import type { Credentials } from './connection.ts';
import type { ExecConfig, KubeContext } from './kubeconfig-file.ts';

/** Long enough for a person to sign in with a browser. */
const TIMEOUT = 2 * MINUTE;

const replySchema = z.object({
  status: z
    .object({
      token: z.string().optional(),
      clientCertificateData: z.string().optional(),
      clientKeyData: z.string().optional(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => status.token ?? status.clientCertificateData),
});

/** What kubectl tells a plugin that asks for it. */
function clusterInfo({ cluster }: KubeContext, ca: Buffer | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'proxy-url': cluster['proxy-url'],
    'certificate-authority-data': ca?.toString('base64'),
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/** Runs a kubeconfig's credential plugin, such as `aws eks get-token`. */
export async function runExecPlugin(
  exec: ExecConfig,
  context: KubeContext,
  env: Environment,
  ca: Buffer | undefined,
): Promise<{ credentials: Credentials; expiresAt: number }> {
  const plugin = `The credential plugin "${exec.command}" of context "${context.name}"`;
  const interactive = exec.interactiveMode !== 'Never' && process.stdin.isTTY && process.stderr.isTTY;
  const child = spawn(exec.command, exec.args ?? [], {
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
    env: {
      ...env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value = '' }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({
        apiVersion: exec.apiVersion,
        kind: 'ExecCredential',
        spec: {
          interactive: interactive || false,
          ...(exec.provideClusterInfo && { cluster: clusterInfo(context, ca) }),
        },
      }),
    },
  });
  const timer = setTimeout(() => child.kill('SIGKILL'), TIMEOUT).unref();
  const [code, output, complaint] = await Promise.all([
    new Promise<number | null>((resolve, reject) => child.once('error', reject).once('exit', resolve)),
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
  ])
    .catch((error: unknown) => {
      const hint = exec.installHint ?? 'Install it, or put it on PATH.';
      throw new UserError(`${plugin} could not be started (${messageOf(error)}). ${hint}`, { cause: error });
    })
    .finally(() => {
      clearTimeout(timer);
    });
  if (code !== 0) {
    const said = complaint.trim().slice(-500) || (code === null ? 'it was killed' : `exit status ${code}`);
    throw new UserError(`${plugin} failed: ${said}\nSign in again, and check that "kubectl get pods" works.`);
  }

  let status: z.infer<typeof replySchema>['status'];
  try {
    ({ status } = replySchema.parse(JSON.parse(output)));
  } catch {
    throw new UserError(`${plugin} printed no ExecCredential. Check that "kubectl get pods" works.`);
  }
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
  return {
    credentials: { ...(token && { token }), ...(cert && { cert, key }) },
    // With no expiry, credentials are good until the cluster refuses them.
    expiresAt: instantOf(expirationTimestamp ?? undefined) ?? Infinity,
  };
}
