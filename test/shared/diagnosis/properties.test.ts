import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { diagnoseJob } from '../../../shared/diagnosis/diagnose-job.ts';
import { diagnosePod } from '../../../shared/diagnosis/diagnose.ts';
import { CAUSES } from '../../../shared/model/diagnosis.ts';
import { KINDS } from '../../../shared/model/kubernetes/kinds.ts';
import { iso } from '../../../shared/model/time.ts';
import { printable } from '../../../shared/redaction/printable.ts';
import { expectLinear } from '../../support/linear.ts';
import { HOSTILE_UNITS, mutated, ODD_VALUES, repeated, reportedObjects } from './hostile.ts';
import { crashing, creating, diagnose, ended, event, NOW, waiting } from './pods.ts';

describe('diagnosis', () => {
  it('survives any mutation of real objects, with text that is bounded and printable', () => {
    const cases = reportedObjects().map((objects) =>
      objects.filter(({ kind }) => ['Pod', 'Job', 'Event', 'Node'].includes(kind)),
    );
    const changes = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...ODD_VALUES)), { minLength: 1, maxLength: 12 });
    let diagnosed = 0;

    fc.assert(
      fc.property(fc.constantFrom(...cases), changes, fc.string({ unit: 'binary' }), (objects, edits, log) => {
        const changed = mutated(objects, edits);
        const parsed = (kind: keyof typeof KINDS): any[] =>
          changed.flatMap(
            (object, place) => (objects[place].kind === kind && KINDS[kind].schema.safeParse(object).data) || [],
          );
        const seen = { events: parsed('Event'), notes: [], node: parsed('Node')[0] };
        const diagnoses = [
          ...parsed('Pod').flatMap((pod) => {
            const logs = pod.spec?.containers?.map(({ name }: any) => ({ container: name, current: log })) ?? [];
            return diagnosePod({ ...seen, pod, logs }, NOW);
          }),
          ...parsed('Job').flatMap((job) => diagnoseJob({ ...seen, job }, NOW) ?? []),
        ];

        for (const { cause, since, summary, advice, command, evidence } of diagnoses) {
          diagnosed++;
          expect(CAUSES).toContain(cause);
          expect(iso(since)).toMatch(/Z$/);
          const text = [summary, advice, command, ...evidence.map((line) => line.text)].join(' ');
          expect(text).toBe(printable(text).replaceAll('\n', ''));
          expect(text.length).toBeLessThan(5000);
        }
      }),
      { seed: 4, numRuns: 600 },
    );
    expect(diagnosed).toBeGreaterThan(400);
  });

  it.each(HOSTILE_UNITS)('gets through a log and messages made of %j, in linear time', (unit) => {
    expectLinear(8000, (size) => () => {
      const message = repeated(unit, size);
      const log = `${message}\n${`${repeated(unit, size / 17)}\n`.repeat(20)}`;
      const diagnoses = [
        diagnose(crashing(ended(1)), { log }),
        diagnose(creating({}, { state: waiting('ErrImagePull', message) })),
        diagnose(creating({}, { state: waiting('CreateContainerError', message) })),
        diagnose(creating(), { events: [event('FailedMount', message)] }),
        diagnose(creating(), { events: [event('FailedCreatePodSandBox', message)] }),
      ];
      for (const diagnosis of diagnoses) expect(JSON.stringify(diagnosis).length).toBeLessThan(8000);
    });
  });
});
