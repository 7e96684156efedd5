// Finds a deployment from its name, for the CLI.
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { SSMClient } from '@aws-sdk/client-ssm';
import {
  type ClusterSettings,
  DEFAULT_DEPLOYMENT_NAME,
  deploymentNameSchema,
  type GroupDescription,
  groupDescriptionSchema,
  type MainDescription,
  mainDescriptionSchema,
  parameterNames,
  parseParameter,
} from '../../model/deployment.ts';
import { UserError } from '../../model/errors.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import type { Table } from '../../model/ports/table.ts';
import { type AwsOptions, type ClientConfig, clientConfig } from './clients.ts';
import { DynamoTable } from './dynamo-table.ts';
import { callAws } from './errors.ts';
import { readPath } from './parameter-path.ts';
import { PolicyParameters } from './policy-parameters.ts';
import { S3Evidence } from './s3-evidence.ts';

export interface Deployment {
  readonly name: string;
  readonly region: string;
  /** For further clients in the same account and region. */
  readonly clientConfig: ClientConfig;
  readonly description: MainDescription;
  /** Every parameter of the stack's description, by name. */
  readonly parameters: ReadonlyMap<string, string>;
  readonly groups: readonly GroupDescription[];
  readonly clusters: readonly ClusterSettings[];
  readonly table: Table;
  readonly evidence: EvidenceStore;
  readonly policies: PolicyParameters;
}

export class NoDeploymentError extends UserError {
  override name = 'NoDeploymentError';
}

export async function openDeployment(options: AwsOptions & { readonly name?: string }): Promise<Deployment> {
  const { name = DEFAULT_DEPLOYMENT_NAME } = options;
  if (!deploymentNameSchema.safeParse(name).success) {
    throw new UserError(`--name is ${JSON.stringify(name)}; give the \`name\` in the deploy config, such as podmedic`);
  }
  const config = clientConfig(options);
  const ssm = new SSMClient(config);
  const names = parameterNames(name);
  const values = await callAws(`look for the deployment "${name}"`, () => readPath(ssm, names.description));
  const region = await ssm.config.region();

  const main = values.get(names.main);
  if (main === undefined) {
    throw new NoDeploymentError(
      `there is no deployment named "${name}" in ${region} of this account; check --region, --profile and --name`,
    );
  }
  const description = parseParameter(mainDescriptionSchema, names.main, main);
  const groups = [...values]
    .filter(([parameter]) => parameter.startsWith(names.group('')))
    .map(([parameter, value]) => parseParameter(groupDescriptionSchema, parameter, value));
  return {
    name,
    region,
    clientConfig: config,
    description,
    parameters: values,
    groups,
    clusters: groups.flatMap(({ clusters }) => clusters).sort((a, b) => a.name.localeCompare(b.name)),
    table: new DynamoTable(new DynamoDBClient(config), description.tableName),
    evidence: new S3Evidence(new S3Client(config), description.bucketName),
    policies: new PolicyParameters(ssm, name),
  };
}
