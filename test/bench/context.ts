import { join } from 'node:path';
import { EXPORTER_NODE_FLAGS } from '../../shared/deploy/exporter-runtime.ts';
import type { FakeEventBridge } from '../support/kubernetes/fake-event-bridge.ts';
import type { Population } from './population.ts';
import { Measured, type Usage } from './processes.ts';

export const ROOT = join(import.meta.dirname, '../..');

export interface Bench {
  readonly population: Population;
  /** Node.js 24, which the exporter and the functions run on. */
  readonly node: string;
  /** A folder that is removed afterwards. */
  readonly scratch: string;
  readonly churnMinutes: number;
  /** The exporter's sync of 10,000 pods, once a row has measured it. */
  baseline?: Usage;
}

export interface Figure {
  readonly measure: string;
  readonly result: string;
  readonly target?: string;
  /** Absent where there is no target, or nothing to compare with. */
  readonly met?: boolean;
}

export type Row = (bench: Bench) => Promise<Figure[]>;

export const describeUsage = ({ megabytes, cpu, wall }: Usage) =>
  `${megabytes.toFixed(1)} MB, ${cpu.toFixed(2)} s of CPU, ${wall.toFixed(1)} s`;

export const atMost = (measure: string, value: number, limit: number, unit = '', decimals = 2): Figure => ({
  measure,
  result: `${value.toFixed(decimals)}${unit}`,
  target: `at most ${Number(limit.toFixed(2))}${unit}`,
  met: value <= limit,
});

/** The built exporter, started as its manifest starts it. */
export const startExporter = ({ node }: Bench, bus: FakeEventBridge) =>
  new Measured([node, ...EXPORTER_NODE_FLAGS, join(ROOT, 'dist/exporter.mjs')], {
    ...bus.env,
    PODMEDIC_CLUSTER: 'bench',
    PODMEDIC_EVENT_BUS: 'podmedic',
    PODMEDIC_PORT: '0',
  });
