import { podsReached } from '../actions/reach.ts';
import { debuggerIn } from '../diagnosis/work.ts';
import type { Guard } from './guard.ts';

export const stillWorking: Guard = (input) => {
  const working = input.action.interrupts(input).find(({ work }) => work);
  return working?.work && { code: 'still-working', reason: `${working.ref.name} is at work: ${working.work.what}` };
};

export const beingDebugged: Guard = ({ action, patient, view }) => {
  if (patient.diagnosis.cause === 'node-lost') return undefined;
  for (const { ref, pod } of podsReached(action, patient, view)) {
    const container = pod && debuggerIn(pod);
    if (container !== undefined) {
      return { code: 'being-debugged', reason: `somebody is debugging ${ref.name}, in container ${container}` };
    }
  }
  return undefined;
};
