// The fixtures are what kubectl 1.34 printed on the test bed, a second before PRINTED_BY.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { loadSaved } from '../../../../shared/adapters/saved/load.ts';
import { UserError } from '../../../../shared/model/errors.ts';
import { LONG_FORM } from '../../../support/long-form.ts';
import { crashing, ended } from '../../diagnosis/pods.ts';
import { survey } from '../../diagnosis/saved-objects.ts';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, '../../../fixtures/describe', name), 'utf8');
const [POD, QUOTA] = [fixture('slow-start.txt'), fixture('quota.txt')];
const PRINTED_BY = Date.parse('2026-12-30T06:19:44Z');
const NAME = 'slow-78b8cff47f-pljxn';

const read = (text: string, options: object = {}) =>
  survey([], { files: { 'paste.txt': text }, now: null, ...options });
const indented = (text: string) => text.replace(/^/gm, '    ');

describe('the text of kubectl describe', () => {
  it.each([
    ['as it is printed', POD],
    ['with Windows line endings', POD.replaceAll('\n', '\r\n')],
    ['in a code fence, among words', `It keeps restarting:\n\n\`\`\`console\n${POD}\`\`\`\nAny ideas?\n`],
    ['indented, as in Markdown', `Here:\n\n${indented(POD)}`],
    ['with no-break spaces, as from a web page', POD.replaceAll('  ', '\u00a0 ')],
    [
      'after a prompt and a table',
      `me@box:~$ kubectl get pods\nNAME   READY   STATUS   RESTARTS   AGE\n${NAME}   0/1   Running   14 (6s ago)   3m36s\nme@box:~$ kubectl describe pod ${NAME}\n${POD}me@box:~$ `,
    ],
  ])('is read %s', async (_, text) => {
    expect((await read(text)).findings).toMatchObject([
      {
        ...{ namespace: 'shop', name: NAME, workload: 'Deployment/slow', restarts: 14, exitCode: 143 },
        // With no log and no declared port, a slow start looks just like a wrong port.
        ...{ cause: 'probe-failed', subcause: null },
      },
    ]);
  });

  it('is dated by its ages, a little early and never late', async () => {
    for (const text of [POD, QUOTA]) {
      const early = PRINTED_BY - (await read(text)).now;
      expect([early >= 0, early < 10_000]).toEqual([true, true]);
    }
  });

  it('gives a workload with no pod', async () => {
    expect((await read(QUOTA)).findings).toMatchObject([
      { name: 'over-quota', subcause: 'quota', impact: 'down', culprit: { name: 'q', field: 'limits.memory' } },
    ]);
  });

  it('takes what follows kubectl logs for the log', async () => {
    const [{ evidence, subcause }] = (await read(`${POD}$ kubectl logs ${NAME} --previous\nLoading the index\n`))
      .findings;
    expect(evidence).toContainEqual({ source: 'log', text: 'Loading the index' });
    expect(subcause).toBe('slow-start');
  });

  it('is read as releases before 1.8 printed it', async () => {
    const text = [
      'Name:\t\tweb-1',
      'Namespace:\tshop',
      'Node:\t\t/',
      'Status:\t\tPending',
      'Containers:',
      '  web:',
      '    Image:\tnginx',
      'Conditions:',
      '  Type\t\tStatus',
      '  PodScheduled \tFalse ',
      'Events:',
      '  FirstSeen\tLastSeen\tCount\tFrom\t\t\tSubObjectPath\tType\t\tReason\t\t\tMessage',
      '  ---------\t--------\t-----\t----\t\t\t-------------\t--------\t------\t\t\t-------',
      '  9m\t\t12s\t\t35\t{default-scheduler }\t\t\tWarning\t\tFailedScheduling\tNo nodes are available that match all of the following predicates:: Insufficient cpu (3).',
    ].join('\n');
    expect((await read(text)).findings).toMatchObject([{ name: 'web-1', cause: 'unschedulable', subcause: 'cpu' }]);
  });

  it('is refused past its limit', async () => {
    const line = `  ${'x'.repeat(1021)}\n`;
    async function* endless() {
      yield Buffer.from(POD);
      for (;;) yield Buffer.from(line.repeat(1024));
    }
    await expect(loadSaved(['-'], endless())).rejects.toThrow('32 MB');
  });

  it('gives findings or a UserError, however it is mangled', async () => {
    const scrap = fc.oneof(
      fc.constantFrom(
        '',
        '\n',
        '\t',
        ':',
        ' ',
        '<none>',
        '<invalid>',
        '9'.repeat(30),
        '-1',
        '\nName: x\n',
        '\nEvents:\n',
      ),
      fc.constantFrom('__proto__', 'constructor', '```', '\n$ kubectl logs ', '(x0 over 99999y)', '\u001b[31m'),
      fc.string(),
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(60), scrap), { minLength: 1, maxLength: 8 });
    const property = fc.asyncProperty(fc.constantFrom(POD, QUOTA), edits, async (original, changes) => {
      const text = changes.reduce((whole, [at, cut, added]) => {
        const place = at % whole.length;
        return whole.slice(0, place) + added + whole.slice(place + cut);
      }, original);
      const result = await read(text, { eager: true }).catch((error) => void expect(error).toBeInstanceOf(UserError));
      expect(JSON.stringify(result?.findings ?? [])).not.toMatch(/\\u001b|\bNaN\b|\bundefined\b/);
    });
    await fc.assert(property, { seed: 7, numRuns: LONG_FORM ? 20_000 : 150 });
  }, 600_000);
});

it("a support bundle's logs are read, and a file that its redaction broke is skipped with a note", async () => {
  const files = {
    'cluster-resources/pods/logs/shop/cart-0/app-previous.log': "ModuleNotFoundError: No module named 'redis'\n",
    'cluster-resources/services/shop.json': '{"kind": "ServiceList", "items": [{"spec": {"clusterIP": ***HIDDEN***}}]}',
  };
  expect(await survey([crashing(ended(1))], { files })).toMatchObject({
    findings: [{ subcause: 'module-missing' }],
    notes: [expect.stringContaining('shop.json')],
  });
});
