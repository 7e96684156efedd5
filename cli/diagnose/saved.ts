import { HOW_TO_SAVE } from '../../shared/adapters/saved/limits.ts';
import { loadSaved } from '../../shared/adapters/saved/load.ts';
import { UserError } from '../../shared/model/errors.ts';
import { kindAndName } from '../../shared/model/kubernetes/meta.ts';
import { iso } from '../../shared/model/time.ts';
import type { WorkloadName } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import type { Shelves } from './inventory.ts';
import { examine, type Examined } from './survey.ts';

export async function examineSaved(
  paths: readonly string[],
  workloads: readonly WorkloadName[],
  { namespace, selector, eager: isEager = false }: DiagnoseOptions,
  now: number | undefined,
): Promise<Examined> {
  const { reader, newest, notes } = await loadSaved(paths, undefined, Math.min(now ?? Infinity, Date.now()));
  const present = now ?? newest ?? Date.now();
  const shelves: Shelves = { each: (kind) => reader.each(kind, { namespace }), find: reader.find.bind(reader) };
  const source = { reader, shelves, selector, isEager, now: present, notes };
  const examination = await examine(source, workloads);

  const unseen = workloads.find((workload) => !examination.seen.has(workload));
  if (unseen) throw new UserError(`The input holds no pod or Job of ${kindAndName(unseen)}.`);
  if (examination.examined + examination.workloads + examination.findings.length === 0) {
    const narrowed = namespace !== undefined || selector !== undefined;
    throw new UserError(
      narrowed
        ? 'No pod or Job in the input fits -n and -l.'
        : `The input holds no pod, Job or workload with a status. ${HOW_TO_SAVE}`,
    );
  }
  if (examination.examined === 0 && examination.findings.length === 0) {
    examination.notes.push(`The input holds no pods, so trouble in them goes unseen. ${HOW_TO_SAVE}`);
  }
  const unsure = examination.early > 0 || examination.findings.some(({ cause }) => cause === 'unknown');
  if (unsure && reader.each('Event', {}).next().done)
    examination.notes.push(`The input holds no Events, which some causes need. ${HOW_TO_SAVE}`);
  if (examination.early > 0 && now === undefined) {
    examination.notes.push(
      `The newest time in the input, ${iso(present)}, was taken as the present. If it was saved later, say when with --now.`,
    );
  }
  return { ...examination, now: present, where: 'the input' };
}
