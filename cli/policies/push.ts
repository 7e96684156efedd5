import { type Deployment, openDeployment } from '../../shared/adapters/aws/deployment.ts';
import type { StoredPolicies } from '../../shared/adapters/aws/policy-parameters.ts';
import { fingerprint } from '../../shared/adapters/aws/policy-parts.ts';
import { readPolicyFile } from '../../shared/adapters/files/policy-file.ts';
import { UserError } from '../../shared/model/errors.ts';
import { checkAgainstClusters } from '../../shared/policy/enabled-actions.ts';
import { policyWarnings } from '../../shared/policy/lint.ts';
import { printable } from '../../shared/redaction/printable.ts';
import type { AwsFlags } from '../options.ts';
import { lastSeen, remember } from './last-seen.ts';

export async function push(file: string, options: AwsFlags & { readonly force?: boolean }): Promise<void> {
  const { text, set } = await readPolicyFile(file);
  const deployment = await openDeployment(options);
  const { refusals, warnings } = checkAgainstClusters(set, deployment.clusters);
  if (refusals.length > 0) throw new UserError(['nothing was pushed:', ...refusals].join('\n  '));
  for (const warning of [...policyWarnings(set), ...warnings]) process.stderr.write(`warning: ${printable(warning)}\n`);

  const where = `${deployment.name} in ${deployment.region}`;
  const stored = await deployment.policies.read();
  if (stored?.text === text) {
    process.stdout.write(`${where} already has these policies, as version ${stored.version}.\n`);
  } else {
    if (stored && !options.force) await refuseIfUnseen(deployment, file, stored);
    const version = await deployment.policies.write(text, stored);
    process.stdout.write(`Pushed version ${version} to ${where}, with mode ${set.mode}. It applies within a minute.\n`);
  }
  await remember(deployment, file, fingerprint(text));
}

async function refuseIfUnseen(deployment: Deployment, file: string, stored: StoredPolicies): Promise<void> {
  const notes = await Promise.all([lastSeen(deployment, file), lastSeen(deployment, undefined)]);
  if (notes.includes(stored.fingerprint)) return;
  const everSeen = notes.some((note) => note !== undefined);
  // The file that the deploy config names was never pulled, and may be pushed while nobody has changed what it seeded.
  if (!everSeen && stored.fingerprint === (await deployment.policies.seededFingerprint())) return;
  const reason = everSeen
    ? `the stored policies were changed since you last pulled or pushed ${file}`
    : `${file} was not pulled from the stored policies, so it may lack someone's changes`;
  throw new UserError(
    `nothing was pushed: ${reason} (they are at version ${stored.version}).\n` +
      `See "podmedic policies diff ${file}", take over what should stay, and push with --force.`,
  );
}
