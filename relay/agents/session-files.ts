// An agent that runs no hook tells Holdgate nothing, but it still leaves a file for each session. Only the times of
// these files are looked at.
import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ADAPTERS } from './index.ts';

/** The folders that hold the sessions, from the agent's home. A star stands for every name. */
const SESSION_FOLDERS: Record<string, string> = {
  'claude-code': 'projects/*',
  codex: 'sessions/*/*/*',
  gemini: 'tmp/*/chats',
};

const pathsIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch((): string[] => [])).map((name) => join(folder, name));

const timeOf = (path: string, which: 'mtimeMs' | 'birthtimeMs'): Promise<number> =>
  stat(path).then(
    (stats) => stats[which],
    () => 0,
  );

/** By when its file was made, since an agent also writes to a session that is idle. */
export async function beganSessionAfter(agent: string, time: number): Promise<boolean> {
  const [adapter, pattern] = [ADAPTERS.get(agent), SESSION_FOLDERS[agent]];
  if (!adapter || !pattern) return false;
  let folders = [adapter.agentHome(process.env, homedir())];
  for (const part of pattern.split('/')) {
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
