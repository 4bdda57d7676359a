// What the tools of common MCP servers do. Users name their servers freely, so only a tool's name and input count.
import { lazy } from '../../base/lazy.ts';
import type { Action, ToolCall } from '../call.ts';
import { commandTools, gitTools } from './commands.ts';
import type { Input, ToolRow } from './fields.ts';
import { fileTools, uploadTools } from './files.ts';
import { destructionByName, serviceTools, sqlByField } from './services.ts';
import { webTools } from './web.ts';

const MOST_WORDS = 6;

/** Servers of different kinds share names such as `execute`, and the input tells them apart. */
const rowsByName = lazy(() => {
  const rows = new Map<string, ToolRow[]>();
  const families = [gitTools, fileTools, uploadTools, serviceTools, commandTools, webTools];
  for (const [names, row] of families.flatMap((family) => Object.entries(family))) {
    for (const name of names.split(/\s+/)) rows.set(name, [...(rows.get(name) ?? []), row]);
  }
  return rows;
});

/**
 * A tool's name in snake case, the same in every agent's spelling: `mcp__db__runSql`, `mcp_db_runSql`, `db-runSql`
 * and `db/runSql` are all `db_run_sql`.
 */
export const plainToolName = (name: string): string =>
  name
    .replace(/^mcp[_:.]+/i, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')
    .replace(/[-_.:/\s]+/g, '_')
    .toLowerCase();

/** These end in the name of a tool that acts, and yet only look at, plan or keep what they are given. */
const ONLY_LOOKS =
  /(?:^|_)(?:session|search|explain|analy[sz]e|validate|lint|format|parse|check|save|suggest|preview|dry|docs?)_(?:[a-z]+_)?(?:sql|query|command|run)$/;

/** These servers keep files of their own, under paths that look like a project's. */
const OWN_FILES =
  /(?:^|_)(?:dropbox|box|g?drive|onedrive|sharepoint|s3|gcs|obsidian|notion|github|gitlab|gitea|bitbucket|e2b|daytona|memory)_/;

function mcpActions(tool: string, input: Input): Action[] {
  const name = plainToolName(tool.slice(-200));
  const isMarked = /^mcp[_:.]/i.test(tool);
  // An agent's own tools have no server's name before theirs, and Claude Code's have no separator at all.
  if (!isMarked && !/[-_.:/]/.test(tool)) return [];
  const own = tool.startsWith('mcp__') ? plainToolName(tool.slice(tool.indexOf('__', 5) + 2).slice(-200)) : name;
  if (ONLY_LOOKS.test(own)) return [];
  const words = own.split('_').slice(-MOST_WORDS);
  // Most spellings do not show where the server's part ends, so the longest ending that fits the input decides.
  const rows = words.flatMap((_, start) => rowsByName().get(words.slice(start).join('_')) ?? []);
  for (const row of rows) {
    const actions = row(input).filter((action) => !(OWN_FILES.test(name) && isOnRelativePath(action)));
    if (actions.length > 0) return actions;
  }
  return [...destructionByName(own, input), ...sqlByField(own, input)];
}

const isOnRelativePath = (action: Action): boolean => 'path' in action && !/^[/~]/.test(action.path);

/** Gives a call the effects of the MCP tool that it is, unless its agent has already said what it does. */
export const withMcpEffects = (call: ToolCall): ToolCall =>
  call.actions.length > 0 ? call : { ...call, actions: mcpActions(call.tool, call.input) };
