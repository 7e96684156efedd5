// Says what a pass has saved: in the log, in the metrics, and in Kubernetes Events.
import { touchesCluster } from '../../model/action-traits.ts';
import { messageOf } from '../../model/errors.ts';
import type { Write } from '../../model/ports/cluster.ts';
import type { EngineOptions } from '../options.ts';
import type { Happening, WorkloadState } from '../state/workload-state.ts';

const WARNINGS = ['opened', 'reopened', 'gave-up', 'did-not-help'];

const EVENT_REASONS: Readonly<Record<string, string>> = {
  acted: 'PodmedicActed',
  'did-not-help': 'PodmedicDidNotHelp',
  'gave-up': 'PodmedicGaveUp',
  resolved: 'PodmedicResolved',
};

/** Only for an incident that podmedic has acted on: what it leaves alone gets no write of any kind. */
function eventFor({ incident, type, message }: Happening): Write[] {
  const reason = EVENT_REASONS[type];
  const attempt = incident?.attempts.findLast(touchesCluster);
  if (!incident || !attempt || reason === undefined) return [];
  if (incident.mode !== 'enforce' || incident.resolution === 'deleted') return [];
  return [
    {
      verb: 'event',
      target: incident.scope.groupLabels ? attempt.target : incident.scope,
      type: type === 'resolved' ? 'Normal' : 'Warning',
      reason,
      message: `${message}. Cause: ${incident.cause}. See "podmedic incidents show ${incident.id}".`,
    },
  ];
}

/** Empties the state's happenings and measurements. Returns the Events to write once nothing is waiting on them. */
export function logAndMeasure({ log, meter, cluster }: EngineOptions, state: WorkloadState): Write[] {
  const { namespace, kind, name } = state.workload.scope;
  const happenings = state.happenings.splice(0);
  for (const { type, message, code, incident } of happenings) {
    const fields = {
      event: type,
      cluster: cluster.name,
      namespace,
      workload: `${kind}/${name}`,
      incident: incident?.id,
    };
    log[WARNINGS.includes(type) ? 'warn' : 'info'](message, { ...fields, policy: incident?.policy, code });
  }
  for (const measurement of state.measurements.splice(0)) meter({ ...measurement, cluster: cluster.name, namespace });
  return happenings.flatMap(eventFor);
}

/** Events are a courtesy. One that cannot be written holds nothing up. */
export async function writeEvents({ cluster, log }: EngineOptions, events: readonly Write[]): Promise<void> {
  const write = async (event: Write): Promise<void> => {
    const result = await cluster.api.write(event).catch((error: unknown) => ({ message: messageOf(error) }));
    if ('message' in result)
      log.warn(`Could not write an Event: ${result.message}`, { namespace: event.target.namespace });
  };
  await Promise.all(events.map(write));
}
