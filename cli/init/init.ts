import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient, paginateListClusters } from '@aws-sdk/client-eks';
import { IAMClient } from '@aws-sdk/client-iam';
import pLimit from 'p-limit';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { describeCluster } from '../../shared/adapters/aws/eks-facts.ts';
import { callAws } from '../../shared/adapters/aws/errors.ts';
import { oidcAudiences } from '../../shared/adapters/aws/oidc-provider.ts';
import { describeSubnets } from '../../shared/adapters/aws/vpc-facts.ts';
import {
  checkAuthenticationMode,
  checkStatus,
  type ClusterFacts,
  isOpenToLambda,
} from '../../shared/deploy/cluster-checks.ts';
import { DEFAULT_CONFIG_FILE } from '../../shared/deploy/config.ts';
import { disclosuresOf } from '../../shared/deploy/disclosure.ts';
import { nameSchema, resolveCluster } from '../../shared/deploy/settings.ts';
import { checkSubnets, reachesAws } from '../../shared/deploy/subnet-checks.ts';
import { DEFAULT_DEPLOYMENT_NAME } from '../../shared/model/deployment.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import { choiceFix, listed, quoted } from '../../shared/model/input/wording.ts';
import { BUILT_IN_POLICIES_YAML } from '../../shared/policy/built-in.ts';
import type { AwsFlags } from '../options.ts';
import { type FoundCluster, POLICY_FILE, starterConfig } from './starter-config.ts';

export interface InitOptions extends AwsFlags {
  readonly dir: string;
  readonly force?: boolean;
  readonly install: 'deploy' | 'gitops';
}

const CDK_FILE = 'cdk.json';
const CDK_SETTINGS = { app: 'node node_modules/podmedic/dist/app.mjs' };

const say = (text: string): void => void process.stderr.write(`${text}\n`);

async function clusterNames(eks: EKSClient, wanted: readonly string[]): Promise<string[]> {
  const all = await callAws('list the EKS clusters', async () => {
    const names: string[] = [];
    for await (const { clusters = [] } of paginateListClusters({ client: eks }, {})) names.push(...clusters);
    return names.sort();
  });
  const region = await eks.config.region();
  if (all.length === 0)
    throw new UserError(`this account has no EKS cluster in ${region}; check --region and --profile`);
  const unknown = wanted.find((name) => !all.includes(name));
  if (unknown !== undefined)
    throw new UserError(`there is no cluster ${quoted(unknown)} in ${region}; ${choiceFix(unknown, all)}`);
  return wanted.length === 0 ? all : all.filter((name) => wanted.includes(name));
}

/** Says why, if there are none. */
async function usableSubnets(
  ec2: EC2Client,
  { name, account, vpcId = '', subnetIds }: ClusterFacts,
): Promise<string[]> {
  const found = await describeSubnets(ec2, account, vpcId, subnetIds);
  const sure = found.filter(reachesAws);
  const usable =
    sure.length > 0 ? sure : found.filter(({ mayUseOthers, defaultRoute }) => mayUseOthers && defaultRoute === 'none');
  if (usable.length === 0) {
    const { detail } = checkSubnets(vpcId, subnetIds, found);
    say(
      `Left out ${name}, whose functions must run in its VPC: ${detail}. Add it with a "network" whose subnets have a NAT gateway.`,
    );
  }
  return subnetIds.filter((id) => usable.some((subnet) => subnet.id === id));
}

async function findClusters(wanted: readonly string[], options: AwsFlags): Promise<FoundCluster[]> {
  const eks = new EKSClient(clientConfig(options));
  const iam = new IAMClient(clientConfig(options));
  const found = await pLimit(4).map(await clusterNames(eks, wanted), async (name): Promise<FoundCluster[]> => {
    const facts = await describeCluster(eks, name);
    if (!facts || checkStatus(facts).status === 'fail') {
      say(`Left out ${name}, which is ${facts?.status ?? 'gone'}.`);
      return [];
    }
    // Not knowing is no reason to stop: `createOidcProvider` does nothing where there is one.
    const hasOidcProvider = await oidcAudiences(iam, facts).then(Boolean, () => undefined);
    if (isOpenToLambda(facts)) return [{ facts, hasOidcProvider }];
    const subnets = await usableSubnets(new EC2Client(clientConfig(options)), facts);
    return subnets.length > 0 ? [{ facts, hasOidcProvider, subnets }] : [];
  });
  return found.flat();
}

async function write(dir: string, files: Record<string, string>): Promise<void> {
  try {
    await mkdir(dir, { recursive: true });
    for (const [file, content] of Object.entries(files)) {
      await writeFile(join(dir, file), content);
      process.stdout.write(`${join(dir, file)}\n`);
    }
  } catch (error) {
    throw new UserError(`cannot write to ${dir} (${messageOf(error)}); name another folder with --dir`, {
      cause: error,
    });
  }
}

export async function init(wanted: readonly string[], options: InitOptions): Promise<void> {
  const { dir, name = DEFAULT_DEPLOYMENT_NAME } = options;
  const problem = nameSchema.safeParse(name).error?.issues[0]?.message;
  if (problem !== undefined) throw new UserError(`--name is ${quoted(name)}; ${problem}`);
  const inTheWay = [DEFAULT_CONFIG_FILE, POLICY_FILE].map((file) => join(dir, file)).filter((file) => existsSync(file));
  if (inTheWay.length > 0 && !options.force) {
    throw new UserError(`this would overwrite ${listed(inTheWay, 'and')}; pass --force, or another folder with --dir`);
  }

  const clusters = await findClusters(wanted, options);
  const first = clusters[0]?.facts;
  if (!first) throw new UserError('no cluster can be used yet; try again once one can');

  // A cdk.json that is already there may belong to another app, so even --force leaves it.
  const hasCdkFile = existsSync(join(dir, CDK_FILE));
  await write(dir, {
    [DEFAULT_CONFIG_FILE]: starterConfig(name, first, options.install, clusters),
    [POLICY_FILE]: BUILT_IN_POLICIES_YAML,
    ...(!hasCdkFile && { [CDK_FILE]: `${JSON.stringify(CDK_SETTINGS, null, 2)}\n` }),
  });

  for (const { facts } of clusters) {
    const { status, detail, fix = '' } = checkAuthenticationMode(facts);
    if (status === 'fail') say(`${facts.name}: ${detail}. Before you deploy, ${fix}.`);
  }
  const identity = clusters.some(({ facts }) => facts.issuer !== undefined) ? 'irsa' : 'pod-identity';
  const disclosures = disclosuresOf(name, resolveCluster({ install: options.install, identity }, first));
  if (disclosures.length > 0) say(`For your security review, in each cluster: ${disclosures.join(' ')}`);
  if (hasCdkFile) say(`Kept ${join(dir, CDK_FILE)}; its "app" must run podmedic's dist/app.mjs.`);
  say('Next, in that folder: read the config, run "podmedic doctor", and then "npx cdk deploy".');
}
