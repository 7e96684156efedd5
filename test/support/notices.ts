// Notices as the engine makes them, and a log that can be read back.
import type { IncidentNotice } from '../../shared/model/notice.ts';
import type { LogFields, Logger } from '../../shared/model/ports/telemetry.ts';

export const NOTICE_TIME = Date.parse('2026-03-01T03:00:00Z');

type Overrides = Partial<Omit<IncidentNotice, 'incident'>> & { incident?: Partial<IncidentNotice['incident']> };

let made = 0;

/** Notices about one `name` belong to one incident, and their ids are in the order in which they were made. */
export function aNotice(
  type: IncidentNotice['type'],
  name: string,
  { incident, ...rest }: Overrides = {},
): IncidentNotice {
  const description = `force-delete Pod/${name}-1`;
  return {
    version: 1,
    id: `n${String(++made).padStart(8, '0')}`,
    at: new Date(NOTICE_TIME).toISOString(),
    type,
    lines: [
      { source: 'status', text: 'app exited with code 1, 5 restarts' },
      { source: 'log', text: 'panic: no such table: orders' },
    ],
    actions: type === 'acted' ? [{ action: 'delete-pod', target: `Pod/${name}-1`, description }] : [],
    storm: false,
    destinations: [],
    quiet: false,
    ...rest,
    incident: {
      id: `inc-${name}`,
      cluster: 'prod',
      namespace: 'shop',
      workload: `Deployment/${name}`,
      status: type === 'resolved' || type === 'gave-up' ? type : 'open',
      ...(type === 'resolved' && { resolution: 'recovered', resolvedAt: new Date(NOTICE_TIME).toISOString() }),
      ...(type === 'would-act' && { wouldDo: description }),
      ...{ subcause: null, culprit: null, change: null, impact: null, ready: null, wanted: null },
      ...{ remedy: null, fix: null },
      symptom: 'crash-loop',
      cause: 'app-error',
      container: 'app',
      summary: 'app keeps exiting with code 1',
      advice: 'Read the log of its last run.',
      command: `kubectl -n shop logs ${name}-1 --previous`,
      policy: 'crash-loops',
      mode: type === 'would-act' ? 'dry-run' : 'enforce',
      pods: [`${name}-1`],
      affected: 1,
      openedAt: new Date(NOTICE_TIME - 12 * 60_000).toISOString(),
      ...incident,
    },
  };
}

/** Each is put together here, so that no scanner takes it for a real one. */
export const LEAKS = {
  awsKey: ['AKIA', 'IOSFODNN7EXAMPLE'].join(''),
  bearer: ['c2VjcmV0', 'LWJlYXJlci10b2tlbg9Z8y7X'].join(''),
  password: 'hunter2Xq7',
};

/** All but the long line of the log that must ping nobody and leak nothing. */
export const HOSTILE_LINES = [
  'error: <!channel> <@U0123> @here ``` *look* ` <https://evil.example|click me> [now](https://evil.example)',
  `error: key ${LEAKS.awsKey} Authorization: Bearer ${LEAKS.bearer}`,
  `fatal: cannot use postgres://app:${LEAKS.password}@db.example:5432/shop \u001b[2J\u202e`,
];

export function recordingLog(): Logger & { lines: string[] } {
  const lines: string[] = [];
  const at = (level: string) => (message: string, fields?: LogFields) =>
    void lines.push(`${level} ${message} ${JSON.stringify(fields ?? {})}`);
  return { lines, info: at('info'), warn: at('warn'), error: at('error') };
}
