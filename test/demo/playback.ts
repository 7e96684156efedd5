// Plays a recording to the real engine. Every diagnosis and decision is made now; only the cluster's side is recorded.
import { jobTrouble, podTroubles } from '../../shared/diagnosis/trouble.ts';
import { Engine, type EngineOptions } from '../../shared/engine/engine.ts';
import { overdueWorkloads } from '../../shared/engine/state/overdue.ts';
import { KINDS } from '../../shared/model/kubernetes/kinds.ts';
import { hintFor } from '../support/engine-rig.ts';
import { FakeCluster } from '../support/fake-cluster.ts';
import type { Frame, Recording } from './recording.ts';

const TICK = 500;

type Parts = Pick<EngineOptions, 'table' | 'evidence' | 'policies' | 'log'>;

export class Playback {
  readonly cluster = new FakeCluster();
  readonly treatedFrom: number;
  private readonly frames: Frame[];

  /** Starts at the moment when `podmedic run` did. */
  constructor(private readonly recording: Recording) {
    this.frames = [...recording.frames];
    this.cluster.logOf = (pod) => recording.logs[pod.metadata.name] ?? '';
    this.cluster.now = this.treatedFrom = Date.parse(recording.treatedFrom);
    while (this.nextAt() <= this.treatedFrom) this.showNext();
  }

  /** `pause` is told how much recorded time is about to pass. */
  async treat(parts: Parts, pause: (duration: number) => unknown = () => undefined) {
    const { cluster } = this;
    const clock = () => cluster.now;
    const engine = new Engine({ ...parts, cluster: { name: 'testbed', api: cluster }, clock, meter: () => undefined });
    const troubled = new Set<string>();

    async function report(object: any) {
      const { uid } = object.metadata;
      const wasTroubled = troubled.delete(uid);
      const isTroubled =
        (object.kind === 'Pod' && podTroubles(object, clock()).length > 0) ||
        (object.kind === 'Job' && jobTrouble(object, clock()) !== undefined);
      if (isTroubled) troubled.add(uid);
      // The recording goes on at the moment when `run` woke, which may be just before this engine would.
      const isBeingTreated = object.kind === 'Job' && cluster.writes.some(({ write }) => write.target.uid === uid);
      if (isTroubled || wasTroubled || isBeingTreated)
        for (const scope of (await engine.locate(hintFor(object))).leads) await engine.pass(scope);
    }

    for (const object of [...cluster.objects.values()]) await report(object);
    const end = Date.parse(this.recording.endedAt);
    while (cluster.now < end) {
      const next = Math.min(cluster.now + TICK, this.nextAt(), end);
      await pause(next - cluster.now);
      cluster.now = next;
      for (const { id } of await overdueWorkloads(parts.table, next)) await engine.wake(id);
      while (this.nextAt() <= next) await report(this.showNext());
    }
  }

  /** What the engine has done. The recording shows what followed from it only if this equals its own `writes`. */
  writes(): string[] {
    return this.cluster.writes.map(({ write }) => `${write.verb} ${write.target.name}`);
  }

  isFaithful(): boolean {
    return this.writes().sort().join() === this.recording.writes.toSorted().join();
  }

  private nextAt() {
    return this.frames.length > 0 ? Date.parse(this.frames[0].at) : Infinity;
  }

  private showNext() {
    const frame = this.frames.shift();
    const object = KINDS[frame.object.kind].schema.parse(frame.object);
    const { uid } = object.metadata;
    // The engine may act a little sooner than it did then, and its annotations hold ids that are new each time.
    const own = this.cluster.writes.map(({ write }) => write).filter(({ target }) => target.uid === uid);
    for (const write of own) {
      const annotations = write.verb === 'patch' && (write.body.metadata as any)?.annotations;
      if (annotations) object.metadata.annotations = { ...object.metadata.annotations, ...annotations };
    }
    if (frame.gone || own.some(({ verb }) => verb === 'delete')) this.cluster.objects.delete(uid);
    else this.cluster.objects.set(uid, object);
    return object;
  }
}
