import { SECOND } from '../../../model/time.ts';
import { before, conditionsIn, type Dated, type Made, metadataIn } from './description.ts';
import type { EventRow } from './event-rows.ts';
import { ageIn, type Fields } from './fields.ts';
import { containerIn, containersUnder, podSpecIn } from './pod-spec.ts';

function stateIn(container: Fields, key: string): Made | undefined {
  const details = container.within(key);
  const [reason, message, startedAt] = [
    details.text('Reason'),
    details.items('Message').join('\n') || undefined,
    details.time('Started'),
  ];
  const states: Readonly<Record<string, Made>> = {
    Running: { running: { startedAt } },
    Waiting: { waiting: { reason, message } },
    Terminated: {
      terminated: {
        reason,
        message,
        startedAt,
        finishedAt: details.time('Finished'),
        exitCode: details.number('Exit Code'),
        signal: details.number('Signal'),
      },
    },
  };
  return states[container.text(key) ?? ''];
}

function statusesUnder(fields: Fields, key: string): Made[] {
  return containersUnder(fields, key).flatMap(([name, container]) => {
    const ready = container.text('Ready') === 'True';
    const [state, lastState] = [stateIn(container, 'State'), stateIn(container, 'Last State')];
    return state
      ? {
          name,
          ready,
          started: ready || undefined,
          restartCount: container.number('Restart Count') ?? 0,
          state,
          lastState,
        }
      : [];
  });
}

/** The text does not show `restartPolicy`. Only a sidecar has probes, or runs on once the pod is initialised. */
function initContainersIn(fields: Fields): Made[] {
  const isInitialised = conditionsIn(fields).some(({ type, status }) => type === 'Initialized' && status === 'True');
  return containersUnder(fields, 'Init Containers').map(([name, container]) => {
    const runsOn = (isInitialised || container.text('Ready') === 'True') && container.text('State') !== 'Terminated';
    const isSidecar = runsOn || container.has('Liveness', 'Readiness', 'Startup');
    return { ...containerIn(name, container), restartPolicy: isSidecar ? 'Always' : undefined };
  });
}

function restartPolicyOf(fields: Fields): string {
  const owner = fields.text('Controlled By', 'Controllers')?.split('/')[0];
  const containers = containersUnder(fields, 'Containers').map(([, container]) => container);
  const hasEnded = /^(?:Succeeded|Failed|Completed)$/.test(fields.text('Status') ?? '');
  const isBatch = owner === 'Job' || owner === 'Workflow' || (owner === undefined && hasEnded);
  if (!isBatch) return 'Always';
  return containers.some((container) => container.number('Restart Count')) ? 'OnFailure' : 'Never';
}

const oldestOf = (events: readonly EventRow[], reason: RegExp): number | undefined =>
  events
    .filter((event) => reason.test(event.reason))
    .map(({ firstAge }) => firstAge)
    .sort((a = 0, b = 0) => b - a)[0];

/** Conditions are printed without their times, which the Events can stand in for. */
function conditionsOf(described: Dated): Made[] {
  const { fields, events } = described;
  const hasRestarted = containersUnder(fields, 'Containers').some(([, container]) => container.number('Restart Count'));
  const ages: Readonly<Record<string, number | undefined>> = {
    Ready: oldestOf(events, /^NodeNotReady$/) ?? (hasRestarted ? undefined : oldestOf(events, /^Unhealthy$/)),
    PodScheduled: oldestOf(events, /^FailedScheduling$/),
  };
  const shown = [...conditionsIn(fields), ...conditionsIn(fields, 'Readiness Gates')].map(({ type, status }) => ({
    ...{ type, status },
    lastTransitionTime: status === 'False' ? before(described, ages[type]) : undefined,
  }));
  // A description that is cut short does not show that no scheduler has looked at the pod.
  const isCutShort = shown.length === 0 && !fields.has('Events') && fields.text('Node') === undefined;
  return isCutShort ? [{ type: 'PodScheduled', status: 'False' }] : shown;
}

export function podIn(described: Dated): Made {
  const { fields, events } = described;
  const phase = fields.text('Status') ?? '';
  const startTime = fields.time('Start Time');
  const grace = ageIn(fields.text('Termination Grace Period'));
  const metadata = metadataIn(described);
  const deleted = phase.startsWith('Terminating') && {
    deletionTimestamp: before(described, ageIn(phase.slice('Terminating'.length)) ?? -(grace ?? SECOND)),
    deletionGracePeriodSeconds: grace === undefined ? undefined : grace / SECOND,
  };
  return {
    metadata: {
      ...metadata,
      creationTimestamp: startTime ?? metadata.creationTimestamp ?? before(described, oldestOf(events, /./)),
      ...deleted,
    },
    spec: {
      ...podSpecIn(fields),
      initContainers: initContainersIn(fields),
      nodeName: fields.text('Node')?.split('/')[0] || undefined,
      restartPolicy: restartPolicyOf(fields),
      readinessGates: fields.rows('Readiness Gates').map(([conditionType]) => ({ conditionType })),
    },
    status: {
      ...{
        startTime,
        phase: deleted ? 'Running' : phase,
        reason: fields.text('Reason'),
        message: fields.text('Message'),
      },
      nominatedNodeName: fields.text('NominatedNodeName'),
      qosClass: fields.text('QoS Class'),
      conditions: conditionsOf(described),
      initContainerStatuses: statusesUnder(fields, 'Init Containers'),
      containerStatuses: statusesUnder(fields, 'Containers'),
    },
  };
}

/** Most releases do not print which container an Event is about, but its message gives that away. */
export function containerPathOf({ reason, message }: EventRow, fields: Fields): string | undefined {
  const all = [...containersUnder(fields, 'Init Containers'), ...containersUnder(fields, 'Containers')];
  const probe = reason === 'Unhealthy' ? /^(\w{1,12}) probe/.exec(message)?.[1] : undefined;
  const named = /\b[Cc]ontainer:? "?([\w.-]{1,63})/.exec(message)?.[1];
  const port = /\d:(\d{2,5})\b/.exec(message)?.[1];
  const probed = all.filter(([, container]) => probe !== undefined && container.has(probe));
  const candidates = [
    probed,
    probed.filter(([, container]) =>
      new RegExp(String.raw`:${port ?? 'none'}\b`).test(container.text(probe ?? '') ?? ''),
    ),
    all.filter(([name]) => probe === undefined && name === named),
    all.filter(([, container]) => message.includes(`image "${container.text('Image') ?? ''}"`)),
  ];
  const name = candidates.find((found) => found.length === 1)?.[0]?.[0];
  return name && `spec.containers{${name}}`;
}
