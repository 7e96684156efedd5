// Which of a workload's troubled members are diagnosed in this pass. Only what was diagnosed is acted on.
import { touchesCluster } from '../../model/action-traits.ts';
import { isDue, type Member, type Patient, signsOf } from '../../model/view.ts';
import type { Workload } from '../../model/workload.ts';

/** A thousand replicas with one fault are not worth three thousand reads. */
const MOST_OF_THE_WORST = 20;
/** Pods that look alike by status can differ in their logs, so the others take turns. */
const MOST_IN_TURN = 10;

type Rota = Workload['rota'];

export interface Shortlist {
  readonly worst: readonly Member[];
  readonly inTurn: readonly Member[];
}

/** Takes the worst of each kind of trouble in turn, so that a crowd of one kind cannot hide another. */
function worstOf(members: readonly Member[], watched: ReadonlySet<string>): Member[] {
  const worstFirst = members
    .flatMap((member) =>
      signsOf(member)
        .slice(0, 1)
        .map((trouble) => ({ member, trouble })),
    )
    .sort((a, b) => b.trouble.restarts - a.trouble.restarts || a.trouble.since - b.trouble.since);
  const seen = new Map<string, number>();
  const ranked = worstFirst.map(({ member, trouble }) => {
    const { symptom, container, exitCode, waiting } = trouble;
    const kind = [member.revision, symptom, container, exitCode, waiting, member.work?.stage].join();
    const turn = seen.get(kind) ?? 0;
    seen.set(kind, turn + 1);
    return { member, turn: watched.has(member.ref.uid) ? -1 : turn };
  });
  return ranked
    .sort((a, b) => a.turn - b.turn)
    .filter(({ turn }, index) => turn < 0 || index < MOST_OF_THE_WORST)
    .map(({ member }) => member);
}

/** `watched` are the UIDs of members that an attempt is waiting on. They come before any other. */
export function shortlist(troubled: readonly Member[], watched: ReadonlySet<string>, rota: Rota): Shortlist {
  const worst = worstOf(troubled, new Set([...watched, ...(rota?.kept ?? [])]));
  const others = troubled.filter((member) => !worst.includes(member)).sort((a, b) => (a.ref.uid < b.ref.uid ? -1 : 1));
  const hasHadTurn = ({ ref }: Member): boolean => ref.uid <= (rota?.after ?? '');
  const queue = [...others.filter((member) => !hasHadTurn(member)), ...others.filter(hasHadTurn)];
  return { worst, inTurn: queue.slice(0, MOST_IN_TURN) };
}

/** Where the next pass goes on. A patient that a policy would act on stays in sight until it has been treated. */
export function nextRota({ inTurn }: Shortlist, patients: readonly Patient[]): Rota {
  const last = inTurn.at(-1);
  if (!last) return undefined;
  const treatable = patients.filter((patient) => isDue(patient) && patient.policy.then.some(touchesCluster));
  return { after: last.ref.uid, kept: treatable.slice(0, MOST_IN_TURN).map(({ ref }) => ref.uid) };
}
