import type { Scope } from '../../model/incident.ts';
import { decideWorkload } from '../decide/decide-workload.ts';
import type { Decision } from '../decide/decision.ts';
import { remember } from '../incident/remember.ts';
import type { ReadOptions } from '../options.ts';
import { type Round, RoundReader } from '../read/round.ts';
import { WorkloadState } from '../state/workload-state.ts';
import { NO_STATE } from './rehearse.ts';

export interface Proposal {
  readonly round: Round;
  /** The one that acts, or else the first. Undefined where no policy is due. */
  readonly decision: Decision | undefined;
}

/** What a first pass would do, with no history. Saves nothing. */
export async function propose(reading: Omit<ReadOptions, 'table'>, scope: Scope): Promise<Proposal> {
  const options = { ...reading, table: NO_STATE };
  const round = await new RoundReader(options).read(await WorkloadState.load(NO_STATE, options.cluster.name, scope));
  remember(round);
  const { decisions } = await decideWorkload(options, round);
  return { round, decision: decisions.find(({ outcome }) => outcome === 'act') ?? decisions[0] };
}
