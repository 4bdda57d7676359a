import * as v from 'valibot';
import type { Action, ToolCall } from './call.ts';
import { flagIf, likeCommand, reads, textIn, textsIn } from './mcp/fields.ts';
import { withMcpEffects } from './mcp/index.ts';
import { fetches } from './mcp/web.ts';

type Input = Record<string, unknown>;

const Text = v.fallback(v.string(), '');
const OptionalText = v.nullish(v.string());

const shell =
  (dialect: 'bash' | 'powershell') =>
  (input: Input): Action[] => [
    { kind: 'shell', shell: dialect, command: v.parse(v.object({ command: v.string() }), input).command },
  ];

/** The client drops the spaces around a path before it opens it. */
const Path = v.pipe(v.string(), v.trim());
const WithFile = v.object({ file_path: Path });
const WithNotebook = v.object({ notebook_path: Path });
const Edits = v.fallback(v.array(v.object({ new_string: Text })), []);
const Search = v.object({ path: OptionalText, glob: OptionalText });

const write = (input: Input, content: unknown): Action[] => [
  { kind: 'write', path: v.parse(WithFile, input).file_path, content: v.parse(Text, content) },
];

/** A search tool's `type`, such as `yaml`, selects the files with that ending. */
export const globOfType = (input: Input): string | undefined => textIn(input, 'type')?.replace(/^(?=.)/, '*.');

/** A resource is fetched by its server, and only a `file:` address says what that is. */
export const readsResource = (input: Input): Action[] =>
  textsIn(input, 'uri').flatMap((uri): Action[] => {
    const url = /(?:^|:)(file:\/\/.*)/i.exec(uri)?.[1];
    return url ? [{ kind: 'fetch', url }] : [];
  });

function artifact(input: Input): Action[] {
  const folder = textIn(input, 'out_dir');
  if (folder) return [{ kind: 'write', path: `${folder}/${textIn(input, 'asset_id') ?? 'asset'}`, content: '' }];
  return reads(input, 'file_path file_paths');
}

/** Without `discard_changes`, the client itself refuses to remove a worktree that holds any work. */
const exitWorktree = (input: Input): Action[] =>
  input.action === 'remove'
    ? likeCommand('git', 'worktree', 'remove', ...flagIf(input, 'discard_changes', '--force'))
    : [];

/** What each built-in tool does. A tool that is not here has no known effects. */
const TOOLS = new Map<string, (input: Input) => Action[]>(
  Object.entries({
    Bash: shell('bash'),
    Monitor: (input) => ('command' in input ? shell('bash')(input) : fetches(input, 'ws.url')),
    PowerShell: shell('powershell'),
    Read: (input) => [{ kind: 'read', path: v.parse(WithFile, input).file_path }],
    Write: (input) => write(input, input.content),
    Edit: (input) => write(input, input.new_string),
    MultiEdit: (input) => {
      const texts = v.parse(Edits, input.edits).map((edit) => edit.new_string);
      return write(input, texts.join('\n'));
    },
    NotebookRead: (input) => [{ kind: 'read', path: v.parse(WithNotebook, input).notebook_path }],
    NotebookEdit: (input) => [
      { kind: 'write', path: v.parse(WithNotebook, input).notebook_path, content: v.parse(Text, input.new_source) },
    ],
    Grep: (input) => {
      const { path, glob } = v.parse(Search, input);
      return [{ kind: 'search', path: path || '.', glob: glob || globOfType(input) }];
    },
    WebFetch: (input) => [{ kind: 'fetch', url: v.parse(v.object({ url: v.string() }), input).url }],
    ExitWorktree: exitWorktree,
    // These send files away, which is judged as reading them.
    Artifact: artifact,
    ArtifactData: (input) => reads(input, 'file_path'),
    SendUserFile: (input) => reads(input, 'files files.path file_path'),
    SendFile: (input) => reads(input, 'files files.path file_path'),
    SendUserMessage: (input) => reads(input, 'attachments attachments.path'),
    Projects: (input) => reads(input, 'local_path'),
    DesignSync: (input) => reads(input, 'files.local_path'),
    Workflow: (input) => reads(input, 'script_path'),
    ReadMcpResourceTool: readsResource,
    ReadMcpResource: readsResource,
  } satisfies Record<string, (input: Input) => Action[]>),
);

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallOf(name: string, input: Input): ToolCall {
  // Older clients call the subagent tool Task.
  const tool = name === 'Task' ? 'Agent' : name;
  return withMcpEffects({ tool, input, actions: TOOLS.get(tool)?.(input) ?? [] });
}
