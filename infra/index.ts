export { Podmedic } from './podmedic.ts';
export type {
  ClusterOptions,
  ClusterProps,
  ExporterProps,
  NetworkProps,
  PagerDutyDestination,
  PodmedicProps,
  SecretProps,
  SlackButtonsProps,
  SlackDestination,
  SnsDestination,
  TeamsDestination,
  Toleration,
  WebhookDestination,
} from './props.ts';
export type { ActionName } from './action-name.ts';
