import { HOW_TO_SAVE } from '../../shared/adapters/saved/limits.ts';
import { loadSaved } from '../../shared/adapters/saved/load.ts';
import { UserError } from '../../shared/model/errors.ts';
import { kindAndName } from '../../shared/model/kubernetes/meta.ts';
import { iso } from '../../shared/model/time.ts';
import type { WorkloadName } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import { examine, type Examined } from './survey.ts';

export async function examineSaved(
  paths: readonly string[],
  workloads: readonly WorkloadName[],
  { namespace, selector }: DiagnoseOptions,
  now: number | undefined,
): Promise<Examined> {
  const { reader, newest, notes } = await loadSaved(paths);
  const present = now ?? newest ?? Date.now();
  const scope = { namespace, labelSelector: selector };
  const source = { reader, pods: reader.each('Pod', scope), jobs: reader.each('Job', scope), now: present, notes };
  const examination = await examine(source, workloads);

  const unseen = workloads.find((workload) => !examination.seen.has(workload));
  if (unseen) throw new UserError(`The input holds no pod or Job of ${kindAndName(unseen)}.`);
  if (examination.examined === 0) {
    const narrowed = namespace !== undefined || selector !== undefined;
    throw new UserError(
      narrowed
        ? 'No pod or Job in the input fits -n and -l.'
        : `The input holds no pod or Job with a status. ${HOW_TO_SAVE}`,
    );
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
