import { messageOf } from '../../base/errors.ts';
import type { Home } from '../../host/home.ts';
import { entriesIn, seesEveryCall } from '../formats/hook-entries.ts';
import { fileBehind, readSettings } from '../formats/settings-file.ts';
import { readInstalls } from '../installs.ts';
import { mistypedKey, offSwitch } from './off-switches.ts';

const GUARDS = ['PreToolUse', 'PreSkillShellCommand', 'ConfigChange'];

/** Claude Code reloads settings while it runs. Says why this file, as it now is, would stop the hooks, if it would. */
export function whyHooksWouldStop(path: string, home: Home): string | undefined {
  const holdsHooks = readInstalls(home).some((install) => fileBehind(install.path) === fileBehind(path));
  try {
    const { settings } = readSettings(path);
    if (!holdsHooks) return offSwitch(settings);
    const entries = entriesIn(settings).filter(seesEveryCall);
    const gone = GUARDS.find((event) => !entries.some((entry) => entry.event === event));
    return offSwitch(settings) ?? mistypedKey(settings) ?? (gone && `Holdgate's ${gone} hook is gone or narrowed`);
  } catch (error) {
    return holdsHooks ? messageOf(error) : undefined;
  }
}
