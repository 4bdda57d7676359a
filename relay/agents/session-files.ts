// An agent that runs no hook tells Holdgate nothing, but it still leaves a file for each session. Only the times of
// these files are looked at.
import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { AGENTS } from './index.ts';

const pathsIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch((): string[] => [])).map((name) => join(folder, name));

const timeOf = (path: string, which: 'mtimeMs' | 'birthtimeMs'): Promise<number> =>
  stat(path).then(
    (stats) => stats[which],
    () => 0,
  );

/** Goes by when a session's file was made, since an agent also writes to a session that is idle. */
export async function beganSessionAfter(name: string, time: number): Promise<boolean> {
  const agent = AGENTS.get(name);
  if (!agent?.sessionFolders) return false;
  let folders = [agent.agentHome(process.env, homedir())];
  for (const part of agent.sessionFolders.split('/')) {
    folders = part === '*' ? (await Promise.all(folders.map(pathsIn))).flat() : folders.map((one) => join(one, part));
  }
  for (const folder of folders) {
    if ((await timeOf(folder, 'mtimeMs')) <= time) continue;
    for (const file of await pathsIn(folder)) {
      if (/\.jsonl?$/.test(file) && (await timeOf(file, 'birthtimeMs')) > time) return true;
    }
  }
  return false;
}
