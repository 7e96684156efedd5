// Measures processes through /proc, so that no program has to measure itself.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Usage {
  /** Peak resident memory, in units of 2^20 bytes. */
  megabytes: number;
  /** User and system time. */
  cpu: number;
  /** Seconds from start until the work was done. */
  wall: number;
}

const TICKS_A_SECOND = 100;

function cpuOf(pid: number | 'self', children = false) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ')
    .map(Number);
  return (children ? fields[13] + fields[14] : fields[11] + fields[12]) / TICKS_A_SECOND;
}

/** Zero once the process has ended. */
export function memoryOf(pid: number, field: 'VmHWM' | 'VmRSS') {
  try {
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export async function until(what: string, condition: () => unknown, seconds = 600) {
  for (const deadline = Date.now() + seconds * 1000; !(await condition()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

export class Measured {
  readonly child: ChildProcess;
  readonly #started = performance.now();
  readonly #ended: Promise<unknown>;
  output = '';

  constructor([program, ...args]: string[], env: object = {}) {
    // Not our whole environment: NODE_OPTIONS or NODE_EXTRA_CA_CERTS would be measured too.
    const { PATH, KUBECONFIG, TESTBED_RUN: HOME } = process.env;
    this.child = spawn(program, args, { env: { PATH, KUBECONFIG, HOME, ...env } });
    this.#ended = once(this.child, 'close');
    for (const stream of [this.child.stdout!, this.child.stderr!]) {
      stream.on('data', (text) => (this.output = (this.output + text).slice(-100_000)));
    }
  }

  get #running() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  get resident() {
    return memoryOf(this.child.pid!, 'VmRSS');
  }

  usage(): Usage {
    const { pid } = this.child;
    return { megabytes: memoryOf(pid!, 'VmHWM'), cpu: cpuOf(pid!), wall: (performance.now() - this.#started) / 1000 };
  }

  async until(what: string, condition: () => unknown = () => this.output.includes(what)) {
    await until(what, () => {
      if (!this.#running)
        throw new Error(`${this.child.spawnargs.join(' ')} ended early:\n${this.output.slice(-2000)}`);
      return condition();
    });
  }

  /** For a program that ends by itself. Its CPU includes that of `others`, which must end with it. */
  async toEnd(allowed = [0], ...others: Measured[]): Promise<Usage> {
    const before = cpuOf('self', true);
    let megabytes = 0;
    const sampler = setInterval(() => (megabytes = Math.max(megabytes, memoryOf(this.child.pid!, 'VmHWM'))), 5);
    await Promise.all([this, ...others].map((measured) => measured.#ended)).finally(() => clearInterval(sampler));
    if (!allowed.includes(this.child.exitCode!)) {
      throw new Error(`${this.child.spawnargs.join(' ')} failed:\n${this.output.slice(-2000)}`);
    }
    return { megabytes, cpu: cpuOf('self', true) - before, wall: (performance.now() - this.#started) / 1000 };
  }

  async stop() {
    this.child.kill('SIGKILL');
    await this.#ended;
  }
}

export const quantile = (values: number[], q: number) =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(q * values.length) - 1)];

/** Each figure's own median over three runs. */
export async function medianOfThree<T extends Record<keyof T, number>>(measure: () => Promise<T>): Promise<T> {
  return mediansOf([await measure(), await measure(), await measure()]);
}

export function mediansOf<T extends Record<keyof T, number>>(runs: T[]): T {
  const median = (key: string) =>
    quantile(
      runs.map((run) => run[key]),
      0.5,
    );
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(key)])) as T;
}
