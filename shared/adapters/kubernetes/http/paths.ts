import { UserError } from '../../../model/errors.ts';

/** What a request is about, in the terms that RBAC uses. */
export interface Address {
  readonly apiVersion: string;
  readonly resource: string;
  /** Empty or absent: all namespaces, or a kind that has none. */
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

/** Whether anything can have this name. Escaping is not enough: servers and proxies decode a path and then tidy it. */
export const isPossibleName = (name: string): boolean => !/^\.{0,2}$|[/%\p{Cc}\p{Cs}]/u.test(name);

export const isPossibleApiVersion = (apiVersion: string): boolean =>
  /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/.test(apiVersion);

export const isPossible = ({ apiVersion, resource, namespace, name }: Address): boolean =>
  isPossibleApiVersion(apiVersion) &&
  isPossibleName(resource) &&
  (!namespace || isPossibleName(namespace)) &&
  (name === undefined || isPossibleName(name));

export const groupPath = (apiVersion: string): string => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

export function pathOf(address: Address): string {
  const { apiVersion, resource, namespace, name, subresource } = address;
  if (!isPossible(address)) {
    throw new UserError(`${JSON.stringify([namespace, name].filter(Boolean).join('/'))} is not a Kubernetes name.`);
  }
  const segments = [...(namespace ? ['namespaces', namespace] : []), resource, name, subresource];
  return [groupPath(apiVersion), ...segments.filter((part) => part !== undefined).map(encodeURIComponent)].join('/');
}

/** As in `list jobs.batch in namespace shop`. */
export function describe(verb: string, { apiVersion, resource, namespace, subresource }: Address): string {
  const group = apiVersion.includes('/') ? `.${apiVersion.slice(0, apiVersion.indexOf('/'))}` : '';
  return `${verb} ${resource}${group}${subresource ? `/${subresource}` : ''}${namespace ? ` in namespace ${namespace}` : ''}`;
}
