// The places from which an organisation gives Claude Code its settings, and which of them the client heeds.
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { realDisk } from '../../host/disk.ts';
import { managedProfiles, readPlist } from '../../host/plist.ts';
import { ASK_THE_ADMIN } from '../../policy/managed-enrolment.ts';
import { entriesIn } from '../formats/hook-entries.ts';
import { readSettings, type Settings } from '../formats/settings-file.ts';
import type { Obstacle, Place } from '../wiring.ts';
import { adapter } from './adapter.ts';
import { offSwitch } from './off-switches.ts';

interface Document {
  path: string;
  settings: Settings;
}

/** These say how sources combine, and a source that holds nothing else does not count as one. */
const CONTROL_KEYS = ['$schema', 'managedSourcesBehavior', 'wslInheritsWindowsSettings'];

const managedFolder = (platform: string, env: NodeJS.ProcessEnv): string =>
  env.HOLDGATE_CLAUDE_MANAGED_DIR ||
  (platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code');

/** A drop-in, so that a package need not own the organisation's own managed-settings.json. */
export const managedPath = (platform: string, env: NodeJS.ProcessEnv): string =>
  join(managedFolder(platform, env), 'managed-settings.d', '50-holdgate.json');

const readDocument = (path: string): Document =>
  path.endsWith('.plist') ? { path, settings: readPlist(path) } : readSettings(path);

/** The files of each source, highest source first. Within a source, a later file overrides an earlier one. */
function sourcePaths({ env, userHome }: Place): string[][] {
  const folder = managedFolder(process.platform, env);
  const dropIns = join(folder, 'managed-settings.d');
  const names = realDisk.list(dropIns).filter((name) => name.endsWith('.json') && !name.startsWith('.'));
  return [
    // The client keeps the settings from the organisation's admin console here.
    [join(adapter.agentHome(env, userHome), 'remote-settings.json')],
    managedProfiles('com.anthropic.claudecode', userHome, env.HOLDGATE_CLAUDE_MANAGED_DIR).slice(0, 1),
    [join(folder, 'managed-settings.json'), ...names.toSorted().map((name) => join(dropIns, name))],
  ];
}

/** The settings in every source, whether or not the client heeds it. Throws when one cannot be read. */
export const managedDocuments = (place: Place): Settings[] =>
  sourcePaths(place).flatMap((paths) => paths.map((path) => readDocument(path).settings));

const holdsPolicy = ({ settings }: Document): boolean =>
  Object.entries(settings).some(([key, value]) => value !== null && !CONTROL_KEYS.includes(key));

const lastWith = (source: Document[], key: string): Document | undefined =>
  source.findLast(({ settings }) => settings[key] !== undefined);

const hasOurHooks = ({ settings }: Document): boolean => entriesIn(settings).length > 0;

/** `isWired` says that the client runs Holdgate's hooks as managed ones, which users' settings cannot turn off. */
export function managedSettings(place: Place): { isWired: boolean; obstacles: Obstacle[] } {
  const obstacles: Obstacle[] = [];
  const sources = sourcePaths(place).map((paths) =>
    paths.flatMap((path) => {
      try {
        return [readDocument(path)];
      } catch (error) {
        obstacles.push({ problem: `${messageOf(error)} Claude Code loads no hooks from it.`, fix: ASK_THE_ADMIN });
        return [];
      }
    }),
  );
  const present = sources.filter((source) => source.some(holdsPolicy));
  const highest = sources.find((source) => present.includes(source) || lastWith(source, 'managedSourcesBehavior'));
  const merges = lastWith(highest ?? [], 'managedSourcesBehavior')?.settings.managedSourcesBehavior === 'merge';
  const heeded = merges ? present : present.slice(0, 1);
  const isWired = heeded.flat().some(hasOurHooks);

  const passedOver = isWired ? undefined : present.flat().find(hasOurHooks);
  if (passedOver) {
    obstacles.push({
      problem: `Claude Code takes its managed settings from ${heeded[0]?.[0]?.path} alone, so the hooks in ${passedOver.path} do not run.`,
      fix: `Ask your organisation's admin to set "managedSourcesBehavior" to "merge" there, or to put the hooks there.`,
    });
  }
  for (const source of heeded) {
    for (const key of ['disableAllHooks', 'env']) {
      const file = lastWith(source, key);
      const off = file && offSwitch({ [key]: file.settings[key] });
      if (off) obstacles.push({ problem: `${file.path}: ${off}, which turns hooks off.`, fix: ASK_THE_ADMIN });
    }
    const lock = lastWith(source, 'allowManagedHooksOnly');
    if (!isWired && lock?.settings.allowManagedHooksOnly === true) {
      const problem = `${lock.path}: "allowManagedHooksOnly" is true, so users' hooks do not run.`;
      obstacles.push({ problem, fix: ASK_THE_ADMIN });
    }
  }
  return { isWired, obstacles };
}
