import { join } from 'node:path';
import type { Place, Scope } from '../wiring.ts';

export const cursorFolder = (scope: Scope, { userHome, project }: Place): string =>
  join(scope === 'user' ? userHome : project, '.cursor');

export const settingsPath = (scope: Scope, place: Place): string => join(cursorFolder(scope, place), 'hooks.json');

export function managedPath(platform: string, env: NodeJS.ProcessEnv): string {
  const folder = platform === 'darwin' ? '/Library/Application Support/Cursor' : '/etc/cursor';
  return join(env.HOLDGATE_CURSOR_MANAGED_DIR || folder, 'hooks.json');
}
