import { counted } from '../../shared/model/input/wording.ts';
import { fullCause } from '../../shared/model/subcause.ts';
import type { Explanation } from '../../shared/engine/preview/explain.ts';
import { isPending } from '../../shared/model/incident.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { alike, outcomeText } from '../output/predictions.ts';
import { formatTable } from '../output/table.ts';

export function explanationText({ scope, pods, troubled, candidates, incidents, verdicts }: Explanation): string {
  const health = verdicts.length > 0 ? `${troubled} in trouble` : 'nothing in trouble';
  const heading = `${scope.namespace}/${scope.kind}/${scope.name}: ${counted(pods, 'pod')}, ${health}`;
  const answers = alike(verdicts).map(({ first, count }) =>
    formatTable(
      [
        [`${first.kind}:`, count > 1 ? `${first.name} and ${count - 1} more` : first.name],
        ['Cause:', `${fullCause(first)}. ${first.summary}`],
        ['Remedy:', first.remedy],
        ['Policy:', first.policy === null ? 'none' : `${first.policy} (${first.mode ?? ''})`],
        ['Next:', outcomeText(first)],
      ],
      '  ',
    ),
  );
  const isUnowned = pods > 0 && verdicts.every(({ policy }) => policy === null);
  const couldMatch =
    candidates.length > 0
      ? `Policies whose "match" fits, depending on symptom and cause: ${candidates.join(', ')}`
      : 'No policy\'s "match" fits it.';
  const history = incidents.map(({ id, status, resolution, attempts }) => {
    const awaited = attempts.filter(isPending).length;
    return `Incident ${id}: ${status}${resolution ? ` (${resolution})` : ''}, ${counted(attempts.length, 'attempt')}${awaited > 0 ? `, ${awaited} being checked` : ''}`;
  });
  return printable(
    [heading, ...answers, ...(isUnowned ? [couldMatch] : []), history.join('\n')].filter(Boolean).join('\n\n'),
  );
}
