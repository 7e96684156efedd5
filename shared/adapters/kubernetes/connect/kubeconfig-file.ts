// Finds, merges and reads kubeconfig files by kubectl's rules. client-node's loader differs where it matters: it refuses
// a name that two files share, takes the last file's current context rather than the first's, and ignores `tokenFile`.
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import * as z from 'zod';
import { messageOf, UserError } from '../../../model/errors.ts';
import { decodeText } from '../../files/decode.ts';

const optional = <T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional();

// A namespace or a context called 2024 is a number to YAML.
const word = z.union([z.string(), z.number().transform(String)], 'expected text');
const text = optional(word);

const clusterSchema = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': optional(z.boolean()),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: optional(z.array(z.object({ name: word, extension: z.unknown().optional() }))),
});

const execSchema = z.object({
  apiVersion: text,
  command: z.string(),
  args: optional(z.array(word)),
  env: optional(z.array(z.object({ name: z.string(), value: text }))),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: optional(z.boolean()),
});

const userSchema = z.object({
  token: text,
  tokenFile: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': optional(z.array(word)),
  'as-user-extra': optional(z.record(z.string(), z.array(word))),
  exec: optional(execSchema),
  'auth-provider': optional(z.looseObject({ name: z.string() })),
});

const fileSchema = z.object({
  'current-context': text,
  clusters: optional(z.array(z.object({ name: word, cluster: optional(clusterSchema) }))),
  users: optional(z.array(z.object({ name: word, user: optional(userSchema) }))),
  contexts: optional(
    z.array(z.object({ name: word, context: optional(z.object({ cluster: text, user: text, namespace: text })) })),
  ),
});

type KubeconfigFile = z.infer<typeof fileSchema>;
export type ExecConfig = z.infer<typeof execSchema>;

/** One context, with its cluster and user. Paths in it are absolute. */
export interface KubeContext {
  readonly name: string;
  readonly namespace?: string;
  readonly cluster: z.infer<typeof clusterSchema> & { readonly server: string };
  readonly user: z.infer<typeof userSchema>;
}

/** Undefined if none of the files exists. Where files disagree, the first wins. */
export async function readContext(paths: readonly string[], wanted?: string): Promise<KubeContext | undefined> {
  const files = (await Promise.all(paths.map(readKubeconfig))).filter((file) => file !== undefined);
  if (files.length === 0) return undefined;

  const where = paths.join(', ');
  const contexts = files.flatMap((file) => file.contexts ?? []);
  const choices =
    contexts.length > 0
      ? `Pass --context with one of: ${[...new Set(contexts.map(({ name }) => name))].join(', ')}.`
      : 'It has no contexts; for EKS, run "aws eks update-kubeconfig --name CLUSTER".';
  const name = wanted ?? files.find((file) => file['current-context'])?.['current-context'];
  if (name === undefined) throw new UserError(`${where} sets no current context. ${choices}`);
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (!context) throw new UserError(`${where} has no context "${name}". ${choices}`);

  const cluster = files.flatMap((file) => file.clusters ?? []).find((entry) => entry.name === context.cluster)?.cluster;
  if (cluster?.server === undefined) {
    throw new UserError(
      `${where}: context "${name}" names the cluster "${context.cluster ?? ''}", for which there is no server. Add it with "kubectl config set-cluster".`,
    );
  }
  const server = cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`;
  if (!/^https?:/i.test(server) || !URL.canParse(server)) {
    throw new UserError(`${where}: the server of context "${name}" is "${cluster.server}"; write https://HOST:PORT.`);
  }
  const user = files.flatMap((file) => file.users ?? []).find((entry) => entry.name === context.user)?.user ?? {};
  return { name, namespace: context.namespace, cluster: { ...cluster, server }, user };
}

async function readKubeconfig(path: string): Promise<KubeconfigFile | undefined> {
  let document: unknown;
  try {
    // kubectl reads only the first document.
    const [first] = parseAllDocuments(decodeText(await readFile(path)).replace(/\r\n?/g, '\n'), {
      uniqueKeys: false,
      merge: true,
    });
    if (first?.errors[0]) throw first.errors[0];
    document = first?.toJS();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    // Only the first line: the rest quotes the file, which holds credentials.
    const reason = messageOf(error).replace(/:?\n.*/s, '');
    throw new UserError(`Cannot read the kubeconfig ${path}: ${reason}. Check it with "kubectl config view".`);
  }
  const result = fileSchema.safeParse(document ?? {});
  if (!result.success) {
    const problems = result.error.issues.map((issue) => `${issue.path.join('.') || 'top level'}: ${issue.message}`);
    throw new UserError(`${path} is not a kubeconfig (${problems.join('; ')}). Check it with "kubectl config view".`);
  }
  makePathsAbsolute(result.data, dirname(path));
  return result.data;
}

function makePathsAbsolute({ clusters = [], users = [] }: KubeconfigFile, folder: string): void {
  for (const { cluster = {} } of clusters) {
    cluster['certificate-authority'] &&= resolve(folder, cluster['certificate-authority']);
  }
  for (const { user = {} } of users) {
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) {
      user[key] &&= resolve(folder, user[key]);
    }
    // A bare command is looked for on PATH.
    if (user.exec && /[\\/]/.test(user.exec.command)) user.exec.command = resolve(folder, user.exec.command);
  }
}
