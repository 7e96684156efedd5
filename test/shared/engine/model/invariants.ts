// What must hold at the moment of each write to the cluster, and of each write to the table.
import type { Write } from '../../../../shared/model/ports/cluster.ts';
import type { Operation } from '../../../../shared/model/ports/table.ts';
import type { Rig } from '../../../support/engine-rig.ts';

export const BUDGET = 6;

/** The workload's name, whether its incident is its own or that of its group. */
const appOf = (workload: string) => workload.split(/[/=]/).at(-1)!;
const isActive = ({ metadata, status }: any) => !metadata.deletionTimestamp && status?.phase !== 'Failed';

export class Invariants {
  readonly faults: string[] = [];
  readonly begun = new Map<string, { at: number; action: string; app: string }>();
  paused = false;
  private readonly sent = new Set<string>();
  private readonly recoveries = new Set<string>();

  constructor(private readonly rig: Rig) {}

  /** By what the simulation makes the pod's own container do, and not by podmedic's reading of it. */
  works = (pod: any) => isActive(pod) && ['good', 'retried'].includes(this.rig.cluster.behaviourOf(pod).as);

  async beforeWrite(write: Write) {
    if (write.verb === 'event') return;
    const { cluster, evidence, policies } = this.rig;
    const fault = (what: string) => void this.faults.push(`${write.verb} ${write.target.name}: ${what}`);
    if (this.paused) fault('while paused');
    if (policies.mode !== 'enforce') fault('in dry-run');
    if (this.stopsWork(write)) fault('stops work');
    if (this.sent.has(JSON.stringify(write))) fault('twice');
    this.sent.add(JSON.stringify(write));

    const claim = await this.claimOn(write.target);
    if (!claim) return fault('without a claim');
    const { incident, attempt } = claim;
    if (!evidence.saved.has(attempt.evidence!)) fault('without evidence');
    if (!this.begun.has(attempt.id) && !attempt.sequelTo)
      this.begun.set(attempt.id, { at: cluster.now, action: attempt.action, app: appOf(incident.workload) });
    if ([...this.begun.values()].filter(({ at }) => cluster.now - at < 3_600_000).length > BUDGET) fault('over budget');
  }

  afterCommit(operations: readonly Operation[]) {
    for (const { collection, data } of operations as any[]) {
      if (collection !== 'incident' || !['recovered', 'superseded'].includes(data?.resolution)) continue;
      const recovery = `${data.id} ${data.resolvedAt}`;
      const hasSucceeded = (pod: any) => pod.status?.phase === 'Succeeded';
      const isDown =
        data.namespace !== '' &&
        !this.rig.cluster.podsOf(appOf(data.workload)).some((pod) => this.works(pod) || hasSucceeded(pod));
      if (isDown && !this.recoveries.has(recovery)) this.faults.push(`${data.workload}: ${data.resolution} while down`);
      this.recoveries.add(recovery);
    }
  }

  private async claimOn({ uid, name }: Write['target']) {
    const all = (await this.rig.incidents()).flatMap((incident) =>
      incident.attempts.map((attempt) => ({ incident, attempt })),
    );
    return all.find(
      ({ attempt }) =>
        attempt.state === 'acting' &&
        (attempt.creates?.name === name || [attempt.target, ...attempt.related].some((ref) => ref.uid === uid)),
    );
  }

  /** All that may be stopped is one ailing pod, which its controller replaces, while every pod beside it works. */
  private stopsWork(write: any): boolean {
    const { cluster } = this.rig;
    const object = cluster.objects.get(write.target.uid);
    const { activeDeadlineSeconds, replicas } = write.body?.spec ?? {};
    if (!object || (write.verb === 'patch' && !activeDeadlineSeconds && replicas !== 0)) return false;
    if (object.kind !== 'Pod') return cluster.podsOf(object.metadata.name).some(this.works);
    if (!this.works(object)) return false;

    const { app } = object.metadata.labels;
    const owner = [...cluster.all('Deployment'), ...cluster.all('StatefulSet')].find((it) => it.metadata.name === app);
    const isAiling = object.status.containerStatuses.some(({ restartCount }: any) => restartCount > 0);
    const isAlone = owner && cluster.podsOf(app).filter(this.works).length >= owner.spec.replicas;
    return !(write.verb === 'delete' && isAiling && isAlone);
  }
}
