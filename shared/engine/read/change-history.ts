// What a workload's trouble began with.
import { type Release, releaseBehind, releaseBehindRun, type ReleaseInput } from '../../diagnosis/release.ts';
import { findTrigger, type FoundTrigger } from '../../diagnosis/trigger.ts';
import type { Relatives } from '../../model/diagnosis.ts';
import { messageOf } from '../../model/errors.ts';
import { type Job, templateOf } from '../../model/kubernetes/controller.ts';
import type { KubeObject } from '../../model/kubernetes/meta.ts';
import type { ClusterReader, ConfigKind } from '../../model/ports/cluster.ts';
import type { Revision } from '../../model/view.ts';
import { isController } from './controllers.ts';
import { readHistory } from './revisions.ts';

/** The pod, Job or controller that is in trouble. */
export interface Onset {
  readonly object: KubeObject;
  readonly job: Job | undefined;
  readonly revision: string | undefined;
  readonly since: number;
}

export interface HistoryOptions {
  readonly relatives: Relatives;
  /** Which of these revisions were seen with a settled pod. */
  readonly seenHealthy?: (revisions: readonly Revision[]) => Promise<ReadonlySet<string>>;
  readonly asksAboutSecrets: boolean;
  readonly onRefusal: (message: string) => void;
  readonly now: number;
}

/** For one reading of one workload. It goes on without whatever cannot be read. */
export class ChangeHistory {
  private known: Promise<Pick<ReleaseInput, 'revisions' | 'seenHealthy'>> | undefined;
  private readonly releases = new Map<string | undefined, Promise<Release | undefined>>();

  constructor(
    private readonly api: ClusterReader,
    private readonly options: HistoryOptions,
  ) {}

  /** The pods of a revision share one answer, as it goes by the first of them to fall ill. */
  releaseBehind(onset: Onset): Promise<Release | undefined> {
    if (onset.job) return Promise.resolve(releaseBehindRun(onset.job, this.options.relatives));
    const key = isController(onset.object) ? undefined : (onset.revision ?? '');
    const release = this.releases.get(key) ?? this.findRelease(onset);
    this.releases.set(key, release);
    return release;
  }

  /** It takes a request for each ConfigMap, so the engine asks once, when an incident opens. */
  async triggerOf(onset: Onset): Promise<FoundTrigger | undefined> {
    const {
      relatives: { top },
      asksAboutSecrets,
    } = this.options;
    if (!top) return undefined;
    const { object, since } = onset;
    const lastEdit = async (kind: ConfigKind, name: string): Promise<number | undefined> =>
      kind === 'Secret' && !asksAboutSecrets
        ? undefined
        : this.api.lastEdit(kind, top.metadata.namespace, name).catch(this.without);
    const podSpec = object.kind === 'Pod' ? object.spec : templateOf(object)?.spec;
    return findTrigger({ top, release: await this.releaseBehind(onset), podSpec, since, lastEdit });
  }

  private async findRelease({ object, since, ...onset }: Onset): Promise<Release | undefined> {
    const { relatives, now } = this.options;
    const history = await (this.known ??= this.readRevisions());
    const isKnown = history.revisions.some(({ hash }) => hash === onset.revision);
    const revision = isController(object) && !isKnown ? undefined : (onset.revision ?? '');
    return releaseBehind({ ...history, relatives, revision, since, now });
  }

  private async readRevisions(): Promise<Pick<ReleaseInput, 'revisions' | 'seenHealthy'>> {
    const { top, replicaSets } = this.options.relatives;
    const revisions =
      (top && (await readHistory(this.api, top, replicaSets, top.metadata.generation !== 1).catch(this.without))) ?? [];
    const seenHealthy = revisions.length > 1 ? await this.options.seenHealthy?.(revisions) : undefined;
    return { revisions, seenHealthy: seenHealthy ?? new Set() };
  }

  private readonly without = (error: unknown): undefined => {
    this.options.onRefusal(messageOf(error));
  };
}
