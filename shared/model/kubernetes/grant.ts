/** One thing that RBAC allows. */
export interface Grant {
  readonly group: '' | 'apps' | 'batch' | 'policy' | 'discovery.k8s.io' | 'storage.k8s.io' | 'autoscaling.k8s.io';
  readonly resource: string;
  readonly verb: 'get' | 'list' | 'watch' | 'create' | 'patch' | 'delete';
}

export const may = (verb: Grant['verb'], group: Grant['group'], ...resources: string[]): Grant[] =>
  resources.map((resource) => ({ group, resource, verb }));

export const describeGrant = ({ verb, resource }: Grant): string => `${verb} ${resource}`;

export const isRead = ({ verb }: Grant): boolean => verb === 'get' || verb === 'list' || verb === 'watch';
