// The `trustedFolders.json` of Gemini CLI, which Qwen Code has too.
import { dirname, join } from 'node:path';
import { realPath } from '../../host/world.ts';
import type { Settings } from './settings-file.ts';

/** The longest rule that covers the folder decides. */
export function isTrustedFolder(folder: string, rules: Settings): boolean {
  const covering = Object.entries(rules).filter(([path, level]) =>
    `${folder}/`.startsWith(join(realPath(level === 'TRUST_PARENT' ? dirname(path) : path), '/')),
  );
  const [, level] = covering.sort(([a], [b]) => b.length - a.length)[0] ?? [];
  return level === 'TRUST_FOLDER' || level === 'TRUST_PARENT';
}
