// The annotation that tells whoever looks at an object what podmedic changed, and how to take it back.
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Moment } from './action.ts';

export function changeNote({ attempt, incident }: Moment): { annotations: Record<string, string> } {
  const note = {
    version: 1,
    action: attempt.action,
    ...attempt.change,
    at: attempt.startedAt,
    until: attempt.until,
    attempt: attempt.id,
    undo: `podmedic undo ${incident.id}`,
  };
  return { annotations: { [ANNOTATIONS.changed]: JSON.stringify(note) } };
}

export const NO_CHANGE_NOTE = { annotations: { [ANNOTATIONS.changed]: null } };

export const bearsChangeNote = ({ attempt, live }: Moment): boolean =>
  live(attempt.target)?.metadata.annotations?.[ANNOTATIONS.changed]?.includes(attempt.id) ?? false;

/** Whether the spec is still the one on which the action was decided. */
export const isAsDecided = ({ attempt, live }: Moment): boolean => {
  const target = live(attempt.target);
  return target !== undefined && target.metadata.generation === attempt.generation;
};
