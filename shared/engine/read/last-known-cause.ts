// A log can be slow or, just after a restart, empty, and most of all during an outage. One such reading must not turn
// a cause that holds an action back into one that lets it through.
import { CATALOGUE } from '../../diagnosis/catalogue.ts';
import { remedyOf } from '../../diagnosis/remedy.ts';
import { CAUSES, type Diagnosis } from '../../model/diagnosis.ts';
import { subcausesOf } from '../../model/subcause.ts';
import { iso, MINUTE } from '../../model/time.ts';
import type { Workload } from '../../model/workload.ts';

const REMEMBERED_FOR = 20 * MINUTE;
/** So that a loop which goes on as it was costs few writes. */
const RENEWED_AFTER = 5 * MINUTE;
const MOST_REMEMBERED = 10;

const saysNothing = ({ cause, evidence }: Diagnosis): boolean =>
  cause === 'unknown' ||
  (cause === 'app-error' && !evidence.some(({ source }) => source === 'log' || source === 'event'));

/** It works on a copy, so the stored causes stay as they are. */
export class LastKnownCauses {
  constructor(
    private known: Workload['causes'],
    private readonly now: number,
  ) {}

  /** With what this reading has added. */
  get all(): Workload['causes'] {
    return this.known;
  }

  /** Notes the cause of a crash loop or, where this reading shows none, returns the last one of the same kind of crash. */
  complete(diagnosis: Diagnosis, revision: string): Diagnosis {
    if (diagnosis.symptom !== 'crash-loop') return diagnosis;
    const { now } = this;
    const crash = [revision, diagnosis.container, diagnosis.exitCode].join('/');
    const recent = this.known.filter(({ at }) => now - Date.parse(at) < REMEMBERED_FOR);
    const last = recent.find((known) => known.crash === crash);

    if (saysNothing(diagnosis)) {
      const cause = CAUSES.find((known) => known === last?.cause);
      if (!last || !cause) return diagnosis;
      const { advice, newPodHelps } = CATALOGUE[cause];
      const subcause = subcausesOf(cause).find((known) => known === last.subcause);
      const recalled = { ...diagnosis, cause, subcause, summary: last.summary, advice, newPodHelps };
      return { ...recalled, remedy: remedyOf(recalled) };
    }
    if (
      last?.cause !== diagnosis.cause ||
      last.subcause !== diagnosis.subcause ||
      now - Date.parse(last.at) >= RENEWED_AFTER
    ) {
      const { cause, subcause, summary } = diagnosis;
      const others = recent.filter((known) => known !== last);
      this.known = [...others, { crash, cause, subcause, summary, at: iso(now) }].slice(-MOST_REMEMBERED);
    }
    return diagnosis;
  }
}
