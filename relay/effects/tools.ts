import * as v from 'valibot';
import type { Action, ToolCall } from './call.ts';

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

/** What each built-in tool does. A tool that is not here has no known effects. */
const TOOLS = new Map<string, (input: Input) => Action[]>(
  Object.entries({
    Bash: shell('bash'),
    Monitor: (input) => ('command' in input ? shell('bash')(input) : []),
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
      return [{ kind: 'search', path: path || '.', glob: glob || undefined }];
    },
    WebFetch: (input) => [{ kind: 'fetch', url: v.parse(v.object({ url: v.string() }), input).url }],
  } satisfies Record<string, (input: Input) => Action[]>),
);

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallOf(name: string, input: Input): ToolCall {
  // Older clients call the subagent tool Task.
  const tool = name === 'Task' ? 'Agent' : name;
  return { tool, input, actions: TOOLS.get(tool)?.(input) ?? [] };
}
