// Server-side apply, list and delete for the few kinds that the installer handles.
import {
  type KubernetesObject,
  type KubernetesObjectApi,
  PatchStrategy,
  type V1DeleteOptions,
} from '@kubernetes/client-node';
import type { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { errorFor, type Status } from '../../shared/adapters/kubernetes/http/failures.ts';
import { objectClient, refusalIn } from '../../shared/adapters/kubernetes/object-client.ts';
import type { Manifest } from '../../shared/deploy/objects.ts';
import { UserError } from '../../shared/model/errors.ts';
import type { KubeObject } from '../../shared/model/kubernetes/meta.ts';
import type { Plain } from '../../shared/model/plain.ts';
import type { ClusterReader, ListOptions } from '../../shared/model/ports/cluster.ts';

export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
}

/** 401 or 403: what a cluster says for the first seconds after an access entry is made. */
export class NotAdmittedError extends UserError {}

/** What the installer reads of an object. */
export type Installed = Pick<KubeObject['metadata'], 'name' | 'namespace' | 'uid' | 'labels'> & {
  readonly isBeingDeleted?: boolean;
};

const unset = undefined;

export class ObjectApi {
  readonly reader: ClusterReader;
  private readonly client: KubernetesObjectApi;

  constructor(
    cluster: KubernetesCluster,
    private readonly name: string,
  ) {
    this.reader = cluster;
    this.client = objectClient(cluster);
  }

  async apply(manifest: Manifest): Promise<void> {
    const force = true;
    await this.client
      .patch(manifest, unset, unset, 'podmedic-installer', force, PatchStrategy.ServerSideApply)
      .catch((error: unknown) => this.fail(`apply ${manifest.kind}/${manifest.metadata.name}`, refusalIn(error)));
  }

  async list(
    { apiVersion, kind }: ObjectType,
    { namespace, fieldSelector, labelSelector }: ListOptions,
  ): Promise<Installed[]> {
    const { items } = await this.client
      .list(apiVersion, kind, namespace, unset, unset, unset, fieldSelector, labelSelector)
      .catch((error: unknown) => this.fail(`list objects of the kind ${kind}`, refusalIn(error)));
    return items.map(({ metadata }) => ({
      name: metadata?.name ?? '',
      namespace: metadata?.namespace ?? '',
      uid: metadata?.uid ?? '',
      labels: metadata?.labels,
      isBeingDeleted: metadata?.deletionTimestamp !== undefined,
    }));
  }

  async delete(type: ObjectType, { namespace, name, uid }: Installed): Promise<void> {
    const options: Plain<V1DeleteOptions> = { preconditions: { uid }, propagationPolicy: 'Background' };
    const object: Plain<KubernetesObject> = { ...type, metadata: { namespace, name } };
    await this.client.delete(object, unset, unset, unset, unset, unset, options).catch((error: unknown) => {
      const refusal = refusalIn(error);
      // 409: it has been replaced, or it is a namespace that is already being deleted.
      if (refusal.code !== 404 && refusal.code !== 409) this.fail(`delete ${type.kind}/${name}`, refusal);
    });
  }

  private fail(doing: string, refusal: Status): never {
    if (refusal.code !== 401 && refusal.code !== 403) throw errorFor(this.name, doing, refusal);
    throw new NotAdmittedError(
      `Cluster ${this.name} did not let the installer ${doing} (${refusal.code}: ${refusal.message}). ` +
        "Check the installer's access entry, and the cluster's admission policies.",
    );
  }
}
