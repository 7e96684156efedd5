import { paginateGetParametersByPath, type SSMClient } from '@aws-sdk/client-ssm';

export async function readPath(client: SSMClient, path: string): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for await (const page of paginateGetParametersByPath({ client }, { Path: path })) {
    for (const { Name = '', Value = '' } of page.Parameters ?? []) values.set(Name, Value);
  }
  return values;
}
