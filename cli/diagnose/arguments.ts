import { existsSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../../shared/model/errors.ts';
import { WATCHED_KINDS, type WatchedKind } from '../../shared/model/hint.ts';
import { kindNamed } from '../../shared/policy/kinds.ts';
import { oneLine } from '../../shared/redaction/printable.ts';

export interface WorkloadName {
  readonly kind: WatchedKind;
  readonly name: string;
}

/** On a command line, kubectl also takes the version: `deployment.v1.apps`. */
function kindCalled(word: string): WatchedKind | undefined {
  const named = kindNamed(word.replace(/\.v1(?=\.(?:apps|batch)$)/i, ''));
  return WATCHED_KINDS.find((kind) => kind === named);
}

/** The workload in `deploy/cart`, if the text names one. */
export function workloadNamed(text: string): WorkloadName | undefined {
  const [, word = '', name = ''] = /^([\w.]+)\/([a-z0-9][a-z0-9.-]*)$/.exec(text) ?? [];
  const kind = kindCalled(word);
  return kind && { kind, name };
}

/** Tells paths from workloads. What exists on disk is a path. */
export function parseSources(sources: readonly string[]): { paths: string[]; workloads: WorkloadName[] } {
  const paths = sources.filter((source) => source === '-' || existsSync(source));
  const workloads = sources
    .filter((source) => !paths.includes(source))
    .map((source) => {
      const workload = /\.(?:json|ya?ml|txt)$/.test(source) ? undefined : workloadNamed(source);
      if (workload) return workload;
      const hint = 'To name a workload, give its kind, as in deploy/cart or pod/cart-0.';
      throw new UserError(`There is no file or folder "${oneLine(source, 300)}". ${hint}`);
    });
  return { paths, workloads };
}

export function parseNow(text: string): number {
  const time = text
    .trim()
    .toUpperCase()
    .replace(/^(.{10}) /, '$1T')
    .replace(/ ?UTC$/, 'Z')
    .replace(/(T\d\d:\d\d)(?=[Z+-])/, '$1:00')
    .replace(/ ?([+-]\d\d)(\d\d)$/, '$1:$2');
  if (z.iso.datetime({ offset: true }).safeParse(time).success) return Date.parse(time);
  const problem = z.iso.datetime({ local: true }).safeParse(time).success ? 'has no time zone' : 'is not a time';
  throw new UserError(`--now is "${oneLine(text, 60)}", which ${problem}. Write it like 2026-06-01T12:00:00Z.`);
}
