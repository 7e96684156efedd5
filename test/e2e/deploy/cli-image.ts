// There is no Docker engine, so the image is put together from what the Dockerfile's last stage says.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from './support.ts';

export function importCliImage(name: string) {
  const stage = readFileSync(join(ROOT, 'Dockerfile'), 'utf8')
    .split(/^FROM /m)
    .at(-1);
  const files = scratch();
  for (const [, from, to] of stage.matchAll(/^COPY --from=build \/src\/(\S+) (\S+)$/gm)) {
    cpSync(join(ROOT, from), join(files, to), { recursive: true });
  }
  execFileSync(join(ROOT, 'test/testbed/import-node-image'), [name, files, /^ENTRYPOINT (.*)$/m.exec(stage)[1]]);
}
