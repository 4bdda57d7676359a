// Cursor's generic tool events name an MCP tool without its server. Only `beforeMCPExecution` shows which that is.
import { join } from 'node:path';
import { attempt } from '../../base/errors.ts';
import { flatEntriesIn } from '../formats/flat-hooks.ts';
import { seesEveryCall } from '../formats/hook-entries.ts';
import { listIn, textsIn } from '../formats/payload.ts';
import { isObject, readSettings, type Settings } from '../formats/settings-file.ts';
import type { Place } from '../wiring.ts';
import { cursorFolder, managedPath, settingsPath } from './paths.ts';

const SCOPES = ['project', 'user'] as const;

const settingsIn = (path: string): Settings => attempt(() => readSettings(path, { comments: true }).settings) ?? {};

/** Whether a call will come again, with its server, through Cursor's own wiring. */
export const hasMcpHook = (place: Place): boolean =>
  [...SCOPES.map((scope) => settingsPath(scope, place)), managedPath(process.platform, process.env)]
    .flatMap((path) => flatEntriesIn(settingsIn(path)))
    .some((entry) => entry.event === 'beforeMCPExecution' && seesEveryCall(entry));

/** Older versions give only the server's address or command line, which is looked up in `mcp.json`. */
export function serverOf(payload: unknown, place: Place): string | undefined {
  const { mcp_server_name, url, command } = textsIn(payload, 'mcp_server_name', 'url', 'command');
  const given = url ?? command;
  if (mcp_server_name || given === undefined) return mcp_server_name;
  const servers = SCOPES.map((scope) => settingsIn(join(cursorFolder(scope, place), 'mcp.json')).mcpServers);
  const found = servers
    .flatMap((listed) => Object.entries(isObject(listed) ? listed : {}))
    .find(([name, server]) => {
      const fields = textsIn(server, 'url', 'command');
      return [name, fields.url, [fields.command, ...listIn(server, 'args')].join(' ')].includes(given);
    });
  return found?.[0];
}
