import { CfnResource, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { CLUSTERS_PER_STACK } from '../shared/deploy/settings.ts';
import { UserError } from '../shared/model/errors.ts';

/** CloudFormation's limit, less the one that the CDK adds for its metadata. */
const MAX_RESOURCES = 499;

/** The CDK would refuse too, but could not say which setting helps. */
export function checkRoom(scope: Construct): void {
  const counts = new Map<Stack, number>();
  for (const resource of scope.node.findAll().filter((node) => CfnResource.isCfnResource(node))) {
    const stack = Stack.of(resource);
    counts.set(stack, (counts.get(stack) ?? 0) + 1);
  }
  const most = Math.max(...counts.values());
  if (most <= MAX_RESOURCES) return;
  throw new UserError(
    `these clusters need ${most} resources in one stack, and CloudFormation allows 500; ` +
      `give the clusters that you are adding a "nestedStack" name, the same for up to ${CLUSTERS_PER_STACK} of them`,
  );
}

export function hasRoomFor(count: number, stack: Stack): boolean {
  const resources = stack.node.findAll().filter((node) => CfnResource.isCfnResource(node) && Stack.of(node) === stack);
  return resources.length + count <= MAX_RESOURCES;
}
