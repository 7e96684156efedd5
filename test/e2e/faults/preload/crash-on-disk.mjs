// Kills this process right after it has put a file in place, which is how each step on disk ends.
// CRASH_AFTER is `evidence`, `claim`, or a number of files, counted from the first piece of evidence.
import fs, { readFileSync, writeSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const point = process.env.CRASH_AFTER;
let files = 0;

function isThePoint(path) {
  if (point === 'evidence') return path.includes('/evidence/') && !readFileSync(path, 'utf8').includes('"opened"');
  if (point === 'claim') return path.endsWith('/journal.json') && /\\"acting\\"/.test(readFileSync(path, 'utf8'));
  if (files > 0 || path.includes('/evidence/')) files++;
  return files === Number(point);
}

const { renameSync } = fs;
fs.renameSync = (from, to) => {
  renameSync(from, to);
  if (!isThePoint(to)) return;
  writeSync(2, `crashing after ${point}\n`);
  process.kill(process.pid, 'SIGKILL');
};
syncBuiltinESMExports();
