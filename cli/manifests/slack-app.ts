import { appManifest } from '../../shared/adapters/slack/app-manifest.ts';
import { UserError } from '../../shared/model/errors.ts';
import { namesBackend } from '../backend.ts';
import type { AwsFlags } from '../options.ts';
import { printJson } from '../output/print.ts';

async function requestUrlOf(options: AwsFlags): Promise<string> {
  const { openDeployment } = await import('../../shared/adapters/aws/deployment.ts');
  const { buttonsOf } = await import('../../shared/deploy/description.ts');
  const deployment = await openDeployment(options);
  const url = buttonsOf(deployment)?.url;
  if (url !== undefined) return url;
  throw new UserError(
    `"${deployment.name}" has no buttons; add slackButtons with a user or a group to its config, and deploy`,
  );
}

export async function printSlackManifest(options: AwsFlags & { readonly aws?: boolean }): Promise<void> {
  printJson(appManifest(namesBackend(options) ? await requestUrlOf(options) : undefined));
}
