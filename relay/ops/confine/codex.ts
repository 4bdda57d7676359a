// Codex takes path rules only as a permission profile. Choosing one also decides what Codex may do without asking,
// so that choice stays with the user, and Holdgate fills the profile in once it is chosen.
import { parseConfig } from '../../agents/codex/config.ts';
import { readSettingsText, writeSettings } from '../../agents/formats/settings-file.ts';
import { UserError } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { AgentPath } from './agent-paths.ts';

const PROFILE = 'holdgate';
const HEADER = `[permissions.${PROFILE}] # Holdgate rewrites this table.`;
const OWN_TABLE = /(?:\r?\n)?\[permissions\.holdgate\] # Holdgate.*\r?\nextends = .*\r?\nfilesystem = .*(?:\r?\n)?/;

function inlineTable(paths: readonly AgentPath[]): string[] {
  // The narrower entry wins in Codex, so a read-only one would reveal part of a hidden folder.
  const isHidden = (path: string): boolean => paths.some((one) => one.kind === 'read' && isWithin(path, one.path));
  const access = new Map(paths.map(({ path }) => [path, isHidden(path) ? 'deny' : 'read']));
  return [...access].map(([path, value]) => `${JSON.stringify(path)} = "${value}"`);
}

function tableOf(paths: readonly AgentPath[]): string {
  const inProject = inlineTable(paths.filter(({ path }) => !path.startsWith('/')));
  const entries = [
    ...inlineTable(paths.filter(({ path }) => path.startsWith('/'))),
    ...(inProject.length > 0 ? [`":workspace_roots" = { ${inProject.join(', ')} }`] : []),
  ];
  return `\n${HEADER}\nextends = ":workspace"\nfilesystem = { ${entries.join(', ')} }\n`;
}

/**
 * Returns why the profile is not in force, if it is not. While the user has it chosen it stays, if only empty, since
 * Codex would not start without it.
 */
export function writeCodexProfile(path: string, paths: readonly AgentPath[]): string | undefined {
  const file = readSettingsText(path);
  const { text: before = '' } = file;
  const without = before.replace(OWN_TABLE, '');
  const config = parseConfig(path, Buffer.from(without));
  const isChosen = config('default_permissions') === PROFILE;
  if (isChosen && config('permissions', PROFILE))
    throw new UserError(`The profile "${PROFILE}" was edited. Remove its table.`);
  const table = isChosen ? tableOf(paths).replaceAll('\n', before.includes('\r\n') ? '\r\n' : '\n') : '';
  const text = without === before ? before + table : before.replace(OWN_TABLE, () => table);
  // A file that Codex could not read is never written.
  parseConfig(path, Buffer.from(text));
  if (text !== before) writeSettings(file, text);
  if (!isChosen) return `Put default_permissions = "${PROFILE}" on its first line, then run \`holdgate doctor\`.`;
  return config('sandbox_mode') === undefined
    ? undefined
    : '"sandbox_mode" overrides the profile. Remove that setting.';
}
