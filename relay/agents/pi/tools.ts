import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { attempt } from '../../base/errors.ts';
import type { Action, ToolCall } from '../../effects/call.ts';
import { readsResource } from '../../effects/tools.ts';
import { requiredText, ToolPayload, textsIn } from '../formats/payload.ts';
import { callOf, type Input, newTextIn, pathsIn, type Tool } from '../formats/tool-table.ts';

const fromUrl = (path: string): string => (path.startsWith('file://') && attempt(() => fileURLToPath(path))) || path;

/** When no file has the name as it is written, pi tries these spellings of it. */
function spellingsOf(path: string): string[] {
  const spellings = [path, path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, ' ')].flatMap((one) => {
    const accents = [one, one.normalize('NFD')];
    return [
      ...accents,
      ...accents.map((text) => text.replaceAll("'", '\u2019')),
      one.replace(/ (?=[AP]M\.)/gi, '\u202F'),
    ];
  });
  return [...new Set(spellings)];
}

const existingIn = (input: Input): string[] => pathsIn(input).map(fromUrl).flatMap(spellingsOf);

const shell =
  (language: 'bash' | 'powershell') =>
  (input: Input): Action[] => [{ kind: 'shell', shell: language, command: requiredText(input, 'command') }];

const write = (input: Input, paths: string[], keepsRest: boolean): Action[] =>
  paths.map((path) => ({ kind: 'write', path, content: newTextIn(input), keepsRest }));

function search(input: Input): Action[] {
  const { path, glob } = textsIn(input, 'path', 'glob');
  return existingIn({ path: path || '.' }).map((one) => ({ kind: 'search', path: one, glob: glob || undefined }));
}

const TOOLS: Record<string, Tool> = {
  bash: { aliases: ['Bash'], actions: shell('bash') },
  powershell: { aliases: ['PowerShell'], actions: shell('powershell') },
  read: { aliases: ['Read'], actions: (input) => existingIn(input).map((path) => ({ kind: 'read', path })) },
  write: { aliases: ['Write'], actions: (input) => write(input, pathsIn(input).map(fromUrl), false) },
  edit: { aliases: ['Edit'], actions: (input) => write(input, existingIn(input), true) },
  grep: { aliases: ['Grep'], actions: search },
  find: { aliases: ['Glob'] },
  read_mcp_resource: { aliases: ['ReadMcpResourceTool'], actions: readsResource },
};

/** pi writes each hyphen in an MCP tool's name as `_`, and a rule may name the tool as its server does. */
function withHyphens(tool: string): string[] {
  const [, server = '', name = ''] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  const spellings = (part: string): string[] => [...new Set([part, part.replaceAll('_', '-')])];
  return spellings(server)
    .flatMap((one) => spellings(name).map((other) => `mcp__${one}__${other}`))
    .slice(1);
}

export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name, tool_input } = v.parse(ToolPayload, payload);
  const call = callOf(TOOLS, tool_name, tool_input);
  return tool_name.startsWith('mcp__') ? { ...call, aliases: withHyphens(tool_name) } : call;
}
