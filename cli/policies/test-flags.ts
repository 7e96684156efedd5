import type { ClusterFlags, StateOptions } from '../options.ts';

export interface TestFlags extends ClusterFlags, StateOptions {
  readonly namespace?: string;
  readonly now?: string;
  readonly clusterName?: string;
  readonly history?: boolean;
  readonly output: 'text' | 'json';
}
