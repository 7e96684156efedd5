// One pass over one workload. Each stage has a folder beside this file, and docs/architecture.md has the diagram.
import { claim } from './act/claim.ts';
import { type Committed, Committer } from './act/commit.ts';
import { sortInterrupted } from './act/interrupted.ts';
import { performAll } from './act/perform.ts';
import { withRecheck } from './act/recheck.ts';
import { saveEvidence } from './act/save-evidence.ts';
import { decideWorkload, wouldAct } from './decide/decide-workload.ts';
import { recordProgress } from './incident/record-progress.ts';
import { remember } from './incident/remember.ts';
import type { EngineOptions } from './options.ts';
import type { Crowd } from './pace/crowd.ts';
import type { Round, RoundReader } from './read/round.ts';
import type { WorkloadState } from './state/workload-state.ts';

export interface Worker {
  readonly id: string;
  readonly options: EngineOptions;
  readonly rounds: RoundReader;
  readonly crowd: Crowd;
}

export interface PassEnd {
  readonly round: Round;
  /** False if the workload must be read again, as when somebody else changed its state first. */
  readonly isComplete: boolean;
  /** The holder of a lease under which no write is left on its way. If it is still stored, it guards nothing. */
  readonly spentLease?: string;
}

export async function runPass(
  worker: Worker,
  state: WorkloadState,
  committed: Committed,
  mayShare: boolean,
): Promise<PassEnd> {
  const { id, options, rounds } = worker;

  // 1. Read the cluster, diagnose what is in trouble, and match it to policies.
  const round = await rounds.read(state, { mayShare });
  remember(round);

  // 2. Close what an earlier pass left half done. Then start again, as this reading may be from before its writes.
  const { settled, resumable } = await sortInterrupted(options, round);
  if (settled.length > 0) {
    recordProgress(round, settled);
    state.workload.unfinished = settled.find(({ progress }) => progress.is === 'withdrawn')?.attempt.target.uid;
    await new Committer(worker, round, committed).release(settled);
    return { round, isComplete: false };
  }

  // 3. Decide: bring the incidents up to date, and choose the steps that the guards let through.
  const decided = await decideWorkload(options, round);
  const committer = new Committer(worker, round, committed, decided);
  // A pass that would act on what it shared with others starts again, and reads it all afresh.
  if (decided.isBorrowed && wouldAct(decided)) return { round, isComplete: false };

  // 4. Save the evidence. A step whose evidence cannot be saved is dropped.
  const treatments = await saveEvidence(options, round, decided.cases, decided.decisions);
  state.workload.unfinished = undefined;
  const unprompted = [...resumable, ...decided.sequels];
  if (treatments.length + unprompted.length === 0) return { round, isComplete: await committer.release([]) };

  // 5. Claim the steps, so that no other worker takes them.
  const claimed = await claim(options, round, treatments, { workerId: id, committer });
  if (!claimed) return { round, isComplete: false };

  // 6. Act, after one more look at the cluster.
  const results = await performAll(
    options,
    [...unprompted, ...withRecheck(treatments, round, rounds)],
    claimed.writeBy,
  );

  // 7. Record what happened. While a write may still be on its way, the lease runs its course.
  recordProgress(round, results);
  if (results.some(({ progress }) => progress.is === 'unsure'))
    return { round, isComplete: await committer.release(results, claimed.lease) };
  return { round, isComplete: await committer.release(results), spentLease: claimed.lease.holder };
}
