import type { ClusterFlags } from '../options.ts';

export interface DiagnoseOptions extends ClusterFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  readonly eager?: boolean;
  readonly now?: string;
  readonly output: 'text' | 'json' | 'markdown';
}
