import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { openDeployment } from '../../shared/adapters/aws/deployment.ts';
import { readTextFile } from '../../shared/adapters/files/text-file.ts';
import { UserError } from '../../shared/model/errors.ts';
import { BUILT_IN_POLICIES_YAML } from '../../shared/policy/built-in.ts';
import { printable } from '../../shared/redaction/printable.ts';
import type { AwsFlags } from '../options.ts';

/** Line ends differ with the editor, and mean nothing in YAML. */
const comparable = (text: string): string => `${text.replaceAll('\r\n', '\n').trimEnd()}\n`;

export async function diff(file: string, options: AwsFlags): Promise<void> {
  const local = comparable(await readTextFile(file));
  const { policies } = await openDeployment(options);
  const stored = await policies.read();
  if (stored?.damage !== undefined) throw new UserError(stored.damage);
  const remote = comparable(stored?.text ?? BUILT_IN_POLICIES_YAML);
  const label = stored ? `${policies.name}:${stored.version}` : 'built-in policies';
  if (remote === local) {
    process.stderr.write(`${file} does not differ from ${label}.\n`);
    return;
  }
  const layout = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  process.stdout.write(printable(createTwoFilesPatch(label, file, remote, local, undefined, undefined, layout)));
  process.exitCode = 1;
}
