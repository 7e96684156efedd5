import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { examineSaved } from '../../../cli/diagnose/saved.ts';

const CASES = join(import.meta.dirname, '../../fixtures/cases');

describe.each(['recorded.json', 'reports.json', 'exact.json'])('the cases of %s', (file) => {
  const { now, cases } = JSON.parse(readFileSync(join(CASES, file), 'utf8'));

  it.each<any>(cases)('$path $name: $causes', async ({ path, namespace, name, container, causes, remedies }) => {
    const { findings } = await examineSaved([join(CASES, path)], [], { output: 'json' }, Date.parse(now));
    const found = findings.filter((finding) => finding.namespace === namespace && finding.name === name);

    if (causes.length === 0) return expect(found).toEqual([]);
    expect(found).toHaveLength(1);
    const [{ cause, subcause, remedy }] = found;
    expect(causes).toContain(causes.includes(cause) ? cause : `${cause}/${subcause}`);
    if (remedies?.length > 0) expect(remedies).toContain(remedy);
    if (container !== null) expect(found[0].container).toBe(container);
    expect(found[0].evidence).not.toEqual([]);
  });
});
