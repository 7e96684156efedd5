// What `doctor` examines: the config, the deployment, or both.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { type ClientConfig, clientConfig } from '../../shared/adapters/aws/clients.ts';
import { type Deployment, NoDeploymentError, openDeployment } from '../../shared/adapters/aws/deployment.ts';
import { callAws } from '../../shared/adapters/aws/errors.ts';
import { readConfigFile } from '../../shared/adapters/files/config-file.ts';
import {
  type Config,
  type ConfiguredCluster,
  configuredClusters,
  DEFAULT_CONFIG_FILE,
} from '../../shared/deploy/config.ts';
import {
  type GroupDetails,
  groupDetailsSchema,
  type MainDetails,
  mainDetailsSchema,
} from '../../shared/deploy/description.ts';
import { DEFAULT_DEPLOYMENT_NAME } from '../../shared/model/deployment.ts';
import { UserError } from '../../shared/model/errors.ts';
import type { AwsFlags } from '../options.ts';

export type DeployedCluster = GroupDetails['clusters'][number] & { readonly group: GroupDetails };

/** At least one of the two is there. */
export interface CheckedCluster {
  readonly name: string;
  readonly configured: ConfiguredCluster | undefined;
  readonly deployed: DeployedCluster | undefined;
}

export interface Checkup {
  readonly name: string;
  readonly account: string;
  readonly region: string;
  readonly aws: ClientConfig;
  readonly config: Config | undefined;
  readonly policyFile: string | undefined;
  readonly deployment: (Deployment & { readonly details: MainDetails }) | undefined;
  readonly clusters: readonly CheckedCluster[];
}

function detailsOf(deployment: Deployment): { main: MainDetails; clusters: DeployedCluster[] } {
  const main = mainDetailsSchema.safeParse(deployment.description).data;
  const groups = groupDetailsSchema.array().safeParse(deployment.groups).data;
  if (!main || !groups) {
    throw new UserError(`"${deployment.name}" was deployed by another version of podmedic; run that version's doctor`);
  }
  return { main, clusters: groups.flatMap((group) => group.clusters.map((cluster) => ({ ...cluster, group }))) };
}

async function configFor(options: AwsFlags & { readonly config?: string }): Promise<{ file: string; config?: Config }> {
  const file = options.config ?? DEFAULT_CONFIG_FILE;
  if (options.config === undefined && !existsSync(file)) return { file };
  const config = await readConfigFile(file);
  const differs = (['name', 'region'] as const).find(
    (key) => options[key] && config[key] && options[key] !== config[key],
  );
  if (differs === undefined) return { file, config };
  // A config that merely lies in this folder is about another deployment.
  if (options.config === undefined) return { file };
  throw new UserError(
    `--${differs} is ${options[differs] ?? ''}, but ${file} says ${config[differs] ?? ''}; leave one out`,
  );
}

export async function prepareCheckup(options: AwsFlags & { readonly config?: string }): Promise<Checkup> {
  const { file, config } = await configFor(options);
  const name = options.name ?? config?.name ?? DEFAULT_DEPLOYMENT_NAME;
  const where = { region: options.region ?? config?.region, profile: options.profile };
  const aws = clientConfig(where);
  const sts = new STSClient(aws);
  const { Account: account = '' } = await callAws('ask AWS who you are', () =>
    sts.send(new GetCallerIdentityCommand()),
  );
  if (config?.account !== undefined && config.account !== account) {
    throw new UserError(
      `${file} is for the account ${config.account}, and you are signed in to ${account}; pass --profile`,
    );
  }

  const deployment = await openDeployment({ ...where, name }).catch((error: unknown) => {
    if (!(error instanceof NoDeploymentError)) throw error;
    if (config) return undefined;
    throw new UserError(`${error.message}. To check before a deploy, pass --config, or run "podmedic init" first`);
  });
  const details = deployment && detailsOf(deployment);
  const configured = config ? configuredClusters(config) : [];
  const names = new Set([...configured, ...(details?.clusters ?? [])].map((cluster) => cluster.name));
  return {
    name,
    account,
    region: await sts.config.region(),
    aws,
    config,
    policyFile: config?.policies === undefined ? undefined : resolve(dirname(file), config.policies),
    deployment: deployment && details && { ...deployment, details: details.main },
    clusters: [...names].map((cluster) => ({
      name: cluster,
      configured: configured.find((it) => it.name === cluster),
      deployed: details?.clusters.find((it) => it.name === cluster),
    })),
  };
}
