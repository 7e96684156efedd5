import { podsReached } from '../actions/reach.ts';
import type { Hold } from '../model/hold.ts';
import type { Patient } from '../model/view.ts';
import { readOverrides } from '../policy/overrides.ts';
import type { Guard } from './guard.ts';

export const optedOut = ({ patient: { ignoredBy } }: { patient: Pick<Patient, 'ignoredBy'> }): Hold | undefined =>
  ignoredBy === undefined ? undefined : { code: 'opted-out', reason: `${ignoredBy} is annotated podmedic/ignore` };

/** An action on an owner reaches all its pods. */
export const siblingOptedOut: Guard = ({ action, patient, view }) =>
  optedOut({ patient: readOverrides(podsReached(action, patient, view).map(({ object }) => object)) });

export const invalidAnnotation = ({ patient }: { patient: Patient }): Hold | undefined =>
  patient.invalidAnnotation === undefined
    ? undefined
    : { code: 'invalid-annotation', reason: patient.invalidAnnotation };

/** An opt-out wins wherever it stands, so nothing is done while a place where one could stand is unreadable. */
export const cannotRead: Guard = ({ patient, view }) => {
  const forbidden = patient.owners.find((owner) => owner.forbidden !== undefined)?.forbidden ?? view.forbidden;
  return forbidden === undefined
    ? undefined
    : { code: 'cannot-read', reason: `an opt-out could go unseen: ${forbidden}` };
};
