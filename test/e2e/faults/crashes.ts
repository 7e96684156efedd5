// Ways to kill `podmedic run` at a chosen step.
import type { Call } from './proxy.ts';
import { preloading, type Ward } from './ward.ts';

/** It may be killed before it says that it is watching. If it ends for another reason, what follows fails. */
const start = (ward: Ward, env?: object) => ward.run.start([], env).catch(() => undefined);

/** Starts `run`, and returns once it has killed itself. */
export async function crashOnDisk(ward: Ward, point: string | number) {
  const from = ward.run.log.length;
  const env = { ...preloading('crash-on-disk.mjs'), CRASH_AFTER: String(point) };
  await start(ward, env);
  await ward.logged(/crashing after/, from);
  await ward.run.stop('SIGKILL');
}

/** Kills `run` just before each write to the cluster and just after it, once each. Returns how often that was. */
export async function crashAtEachWrite(
  ward: Ward,
  end: () => Promise<unknown> = () => ward.treated(),
): Promise<number> {
  const reached = new Set<string>();
  let lives = Promise.resolve();
  const crash = (when: string) => async (call: Call) => {
    const step = `${when} ${call.method} ${call.path} ${/activeDeadlineSeconds|managedFields|changed":null/.exec(call.body)}`;
    if (!call.isChange || reached.has(step)) return undefined;
    reached.add(step);
    await ward.run.stop('SIGKILL');
    lives = start(ward);
    return 'reset' as const;
  };
  ward.proxy.before = crash('before');
  ward.proxy.after = crash('after');
  await start(ward);
  await end();
  await lives;
  return reached.size;
}
