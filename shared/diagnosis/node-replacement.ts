// How a person has a bad node replaced. podmedic never does that itself.
import type { KubeNode } from '../model/kubernetes/node.ts';
import { quote } from './next-step.ts';

export function howToReplace({ metadata: { name, finalizers = [] }, spec }: KubeNode): string {
  const node = quote(name);
  // Without this finalizer, deleting the Node would leave its machine running.
  if (finalizers.includes('karpenter.sh/termination')) {
    return `To have Karpenter drain and replace it: kubectl delete node ${node}`;
  }
  const drain = `To have it replaced: kubectl drain ${node} --ignore-daemonsets`;
  const instance = /^aws:.*\/(i-[0-9a-f]{8,17})$/.exec(spec?.providerID ?? '')?.[1];
  return instance === undefined
    ? `${drain}, and then remove its machine.`
    : `${drain}, and then: aws autoscaling terminate-instance-in-auto-scaling-group --instance-id ${instance} --no-should-decrement-desired-capacity`;
}
