export { Podmedic } from './podmedic.ts';
export type {
  ClusterOptions,
  ClusterProps,
  ExporterProps,
  NetworkProps,
  PodmedicProps,
  SlackDestination,
  SnsDestination,
  Toleration,
} from './props.ts';
export type { ActionName } from './action-name.ts';
