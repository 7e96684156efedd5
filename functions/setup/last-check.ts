// The attributes of a cluster's last good check. A rollback reads them even when EKS cannot be asked, and other values
// would rewrite the exporter's trust policy. Failing to keep them fails no deploy.
import { DeleteParametersCommand, GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { z } from 'zod';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import type { ClusterCheckAttributes } from '../../shared/deploy/custom-resources.ts';
import { parameterNames } from '../../shared/model/deployment.ts';
import { jsonText } from '../../shared/model/json-text.ts';

const storedSchema = jsonText.pipe(
  z.object({
    version: z.literal(1),
    attributes: z.object({ Issuer: z.string(), ProviderArn: z.string(), SecurityGroupId: z.string() }),
  }),
);

const ignore = (): undefined => undefined;

export class LastCheck {
  private readonly ssm = new SSMClient(clientConfig());
  private readonly name: string;

  constructor(deployment: string, cluster: string) {
    this.name = parameterNames(deployment).check(cluster);
  }

  async read(): Promise<ClusterCheckAttributes> {
    const found = await this.ssm.send(new GetParameterCommand({ Name: this.name })).catch(ignore);
    const stored = storedSchema.safeParse(found?.Parameter?.Value).data;
    return stored?.attributes ?? { Issuer: 'none', ProviderArn: 'none', SecurityGroupId: 'none' };
  }

  async keep(attributes: object | undefined): Promise<void> {
    const Value = JSON.stringify({ version: 1, attributes });
    await this.ssm
      .send(new PutParameterCommand({ Name: this.name, Value, Type: 'String', Overwrite: true }))
      .catch(ignore);
  }

  async forget(): Promise<void> {
    await this.ssm.send(new DeleteParametersCommand({ Names: [this.name] })).catch(ignore);
  }
}
