/** Values may come from a cluster, so a logger for a terminal must make them harmless. */
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Logger {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export type Measurement = { readonly cluster: string; readonly namespace?: string } & (
  | { readonly metric: 'incident-opened'; readonly cause: string; readonly impact?: string | null }
  | {
      readonly metric: 'action';
      readonly action: string;
      readonly outcome: 'taken' | 'helped' | 'failed' | 'refused' | 'dry-run';
    }
  | { readonly metric: 'held'; readonly code: string }
  | { readonly metric: 'gave-up' }
  | { readonly metric: 'resolved'; readonly resolution: string; readonly seconds: number }
);

export type Meter = (measurement: Measurement) => void;
