// Text that somebody has pasted: descriptions, with prompts, fences, tables and logs between them.
import { stripVTControlCharacters } from 'node:util';
import { LOG_TAIL } from '../../../diagnosis/subject.ts';
import type { LogName } from '../logs.ts';
import type { Description } from './description.ts';
import { eventRowsIn } from './event-rows.ts';
import { AGE, ageIn, Fields, indentOf } from './fields.ts';
import { withMessagesIndented } from './pod-spec.ts';

const NAME = /^\s*Name:\s+\S{1,253}\s*$/;
const FENCE = /^\s*(?:```|~~~)/;
const COMMAND =
  /(?:^|[$#%>❯➜)\]] +)(?:sudo )?(?:\w{1,12} )??(?:kubectl(?:\.exe)?|oc|k) (.{0,500}\b(?:get|describe|logs|apply|events)\b.{0,500})/;
const TABLE = /^\s*(?:NAMESPACE +)?(?:NAME|LAST SEEN) +[A-Z]{3}/;
const POD_ROW = new RegExp(
  String.raw`^\s*(?:\S{1,63} +)?(?:pod/)?(\S{1,253}) +\d+/\d+ +[A-Z]\S{1,60} +\d+(?: \(\S{1,20} ago\))? +(${AGE})(?:\s|$)`,
);
const FLAG_WITH_VALUE = /^(?:-[nc]|--(?:namespace|container|context|kubeconfig|tail|since))$/;

/** The first key that each kind alone has. */
const KEYS: readonly (readonly [Description['kind'], ...string[]])[] = [
  ['Pod', 'Containers', 'Node-Selectors'],
  ['Deployment', 'StrategyType'],
  ['DaemonSet', 'Desired Number of Nodes Scheduled'],
  ['CronJob', 'Schedule'],
  ['Job', 'Pods Statuses'],
  ['Node', 'System Info', 'Unschedulable', 'Taints'],
  ['Service', 'Session Affinity', 'TargetPort'],
  ['Endpoints', 'Subsets'],
  ['PersistentVolume', 'Reclaim Policy'],
  ['PersistentVolumeClaim', 'Used By', 'Mounted By', 'Volume'],
  ['StorageClass', 'IsDefaultClass'],
];

function kindOf(fields: Fields): Description['kind'] | undefined {
  // A custom resource is described field by field, and can have any key.
  if (fields.has('API Version')) return undefined;
  const known = KEYS.find(([, ...keys]) => fields.has(...keys))?.[0];
  if (known) return known;
  const replicas = fields.text('Replicas') ?? '';
  if (replicas.includes('total')) return 'StatefulSet';
  if (replicas.includes('current')) {
    return fields.items('Events').some((row) => row.includes(' replication-controller '))
      ? 'ReplicationController'
      : 'ReplicaSet';
  }
  return fields.all.some(({ below }) => below.some((line) => /^\s*Resource +Used +Hard$/.test(line)))
    ? 'ResourceQuota'
    : undefined;
}

function logAskedBy(command: string): LogName | undefined {
  const words = command.split(/[|>]/)[0]?.trim().split(/[ =]+/) ?? [];
  const valueOf = (flag: RegExp): string | undefined => words.find((_, place) => flag.test(words[place - 1] ?? ''));
  const [verb, pod, container] = words.filter(
    (word, place) => !word.startsWith('-') && !FLAG_WITH_VALUE.test(words[place - 1] ?? ''),
  );
  if (verb !== 'logs' || pod === undefined) return undefined;
  const previous = words.includes('-p') || words.includes('--previous');
  return { pod: pod.replace(/^pods?\//, ''), container: valueOf(/^(?:-c|--container)$/) ?? container, previous };
}

export class Paste {
  readonly descriptions: Description[] = [];
  /** By name, from the tables of `kubectl get pods`. */
  readonly podAges = new Map<string, number>();
  private open: { lines: string[]; margin: number; log?: LogName } | undefined;

  constructor(private readonly onLog: (name: LogName, text: string) => void) {}

  /** Whether the next line belongs to a description or a log, whatever it looks like. */
  get isOpen(): boolean {
    return this.open !== undefined;
  }

  add(raw: string): void {
    const line = stripVTControlCharacters(raw).replaceAll('\u00a0', ' ').trimEnd();
    // Releases before 1.8 align with tabs.
    const text = this.open?.log ? line : line.replaceAll('\t', '        ');
    const isAtMargin = indentOf(text) <= (this.open?.margin ?? Infinity);
    const command = isAtMargin ? COMMAND.exec(text.trim())?.[1] : undefined;
    if (isAtMargin && NAME.test(text)) {
      this.close();
      this.open = { lines: [text], margin: indentOf(text) };
    } else if (command !== undefined || (isAtMargin && (FENCE.test(text) || TABLE.test(text)))) {
      this.close();
      const log = command === undefined ? undefined : logAskedBy(command);
      this.open = log && { lines: [], margin: indentOf(text), log };
    } else if (this.open) {
      this.open.lines.push(text);
    } else {
      const [, pod, age] = POD_ROW.exec(text) ?? [];
      if (pod !== undefined) this.podAges.set(pod, ageIn(age) ?? 0);
    }
  }

  close(): void {
    const { lines, margin, log } = this.open ?? {};
    this.open = undefined;
    if (!lines) return;
    if (log) {
      this.onLog(
        log,
        lines
          .map((line) => line.slice(Math.min(margin ?? 0, indentOf(line))))
          .join('\n')
          .slice(-LOG_TAIL - 1),
      );
      return;
    }
    const fields = new Fields(withMessagesIndented(lines));
    const kind = kindOf(fields);
    if (kind) this.descriptions.push({ kind, fields, events: eventRowsIn(fields) });
  }
}
