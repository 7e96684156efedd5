import { refOf } from '../../shared/model/kubernetes/meta.ts';
import { clusterContract } from '../contract/cluster.ts';
import { FakeCluster } from './fake-cluster.ts';

const cluster = new FakeCluster();

clusterContract(() => ({
  cluster,
  create: async (kind, name) => refOf(cluster.add({ kind, metadata: { name, labels: { app: name } }, spec: {} })),
}));
