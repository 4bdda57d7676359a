// Servers that run commands or code, and those that stand in for git.
import { commandLine } from '../../base/shell-quote.ts';
import type { Action } from '../call.ts';
import {
  flagIf,
  hasField,
  type Input,
  isSet,
  likeCommand,
  sqlAction,
  type ToolRow,
  type ToolRows,
  textIn,
  textsIn,
  valuesIn,
} from './fields.ts';

const ELSEWHERE =
  'host hostname host_alias connection_id connection_name container container_id container_name sandbox_id';

/** The command may be a line, a list of words, or a program beside a list of arguments. */
export function lineIn(input: Input, fields = 'command cmd command_line cmd_string'): string | undefined {
  const [command, args] = [textsIn(input, fields), textsIn(input, 'args arguments')];
  const isList =
    command.length > 1 && Object.values(input).some((value) => Array.isArray(value) && value[0] === command[0]);
  const line = isList ? commandLine(command) : command.join('\n');
  return (
    (line && `${line} ${commandLine(args)}`.trimEnd()) ||
    commandLine(textsIn(input, 'argv')) ||
    textsIn(input, 'commands').join('\n') ||
    undefined
  );
}

function shell(input: Input, command = lineIn(input), dialect = textIn(input, 'shell') ?? ''): Action[] {
  if (command === undefined) return [];
  if (hasField(input, ELSEWHERE)) return likeCommand('docker', 'exec', 'remote', 'sh', '-c', command);
  const folder = textIn(input, 'cwd workdir working_dir working_directory directory dir folder project_path');
  const stdin = textIn(input, 'stdin');
  const line = stdin ? `{\n${command}\n} <<< ${commandLine([stdin])}` : command;
  return [{ kind: 'shell', shell: /powershell|pwsh/i.test(dialect) ? 'powershell' : 'bash', command: line, folder }];
}

/** Text that is typed into a running program, which need not be a shell, so what does not parse is let be. */
const typed: ToolRow = (input) =>
  textsIn(input, 'input text keys command').flatMap((text): Action[] => [
    { kind: 'typed', text },
    ...(text.trimEnd().endsWith(';') ? [sqlAction(text)] : []),
  ]);

const INTERPRETERS: [RegExp, string[]][] = [
  [/^py/, ['python3', '-c']],
  [/^(?:javascript|js|node|typescript|ts)/, ['node', '-e']],
  [/^(?:shell|bash|sh|zsh)/, ['bash', '-c']],
  [/^ruby/, ['ruby', '-e']],
  [/^perl/, ['perl', '-e']],
  [/^php/, ['php', '-r']],
];

const code =
  (usual?: string): ToolRow =>
  (input) => {
    const language = (textIn(input, 'language language_id lang') ?? usual ?? '').toLowerCase();
    const [source, interpreter] = [textIn(input, 'code'), INTERPRETERS.find(([name]) => name.test(language))?.[1]];
    if (!source || !interpreter) return shell(input);
    return [{ kind: 'run', words: [...interpreter, source], ...(hasField(input, ELSEWHERE) && { elsewhere: true }) }];
  };

export const commandTools: ToolRows = {
  [`run_command run_commands execute_command exec_command shell_command start_process run_process run_shell run_cmd
    execute_shell shell_execute shell_exec run_terminal_cmd terminal_command run_in_terminal run_bash execute_bash
    bash_command run_terminal run_cli background_process spawn_process spawn shell bash sh cmd terminal exec execute run
    command`]: (input) => shell(input, lineIn(input) ?? textIn(input, 'shell_script bash_script')),
  // A script may be for a shell, a browser or anything else.
  'run_script execute_script run_bash run_shell bash shell': (input) =>
    textsIn(input, 'script').map((text) => ({ kind: 'typed', text })),
  'powershell run_powershell execute_powershell powershell_tool': (input) =>
    shell(input, lineIn(input, 'command script code'), 'powershell'),
  'ssh_exec ssh_execute ssh_command ssh_run remote_command sudo_exec': (input) =>
    textsIn(input, 'command cmd').flatMap((line) => likeCommand('docker', 'exec', 'remote', 'sh', '-c', line)),
  'interact_with_process write_to_terminal send_keys send_input write_stdin write_bash': typed,
  'run_code execute_code': code('python'),
  'run_python execute_python run_python_code execute_python_code python_repl': code('python'),
  'run_javascript run_js run_node': code('javascript'),
};

const words = (input: Input, fields: string): string[] => textsIn(input, fields);
const BRANCH = 'branch_name branch name';
const FILES = 'files paths file_paths file';

function pathsAfterDashes(input: Input): string[] {
  const paths = words(input, FILES);
  return paths.length > 0 ? ['--', ...paths] : [];
}

/** Servers that put several actions in one tool name the action in a field. */
const actionIn = (input: Input): string | undefined => textIn(input, 'mode operation action')?.toLowerCase();

const deleteBranch = (input: Input): string[] => [
  'branch',
  isSet(input, 'force') ? '-D' : '-d',
  ...words(input, BRANCH),
];

const GIT: Record<string, (input: Input) => string[]> = {
  git_add: (input) => ['add', ...pathsAfterDashes(input)],
  git_commit: (input) => [
    'commit',
    ...flagIf(input, 'amend', '--amend'),
    ...flagIf(input, 'no_verify skip_hooks', '--no-verify'),
    ...['-m', textIn(input, 'message') ?? ''],
  ],
  // The reference server's reset only unstages.
  git_reset: (input) => [
    'reset',
    `--${isSet(input, 'hard') ? 'hard' : (actionIn(input)?.replace(/^--/, '') ?? 'mixed')}`,
    ...words(input, 'target commit ref'),
  ],
  'git_checkout git_switch': (input) => [
    'checkout',
    ...flagIf(input, 'force', '--force'),
    ...flagIf(input, 'create_branch new_branch create', '-b'),
    ...words(input, `${BRANCH} target ref branch_or_path`),
    ...pathsAfterDashes(input),
  ],
  git_restore: (input) => ['restore', ...flagIf(input, 'staged', '--staged'), ...pathsAfterDashes(input)],
  git_clean: (input) => [
    'clean',
    ...(valuesIn(input, 'force').includes(false) ? [] : ['--force']),
    ...flagIf(input, 'dry_run', '--dry-run'),
    ...flagIf(input, 'directories', '-d'),
    ...flagIf(input, 'ignored', '-x'),
  ],
  git_push(input) {
    const [branch, remoteBranch] = [textIn(input, `${BRANCH} refspec`), textIn(input, 'remote_branch')];
    return [
      'push',
      ...(isSet(input, 'force_with_lease') ? ['--force-with-lease'] : flagIf(input, 'force', '--force')),
      ...['delete', 'tags', 'mirror', 'dry-run', 'no-verify'].flatMap((flag) => flagIf(input, flag, `--${flag}`)),
      textIn(input, 'remote') ?? 'origin',
      ...(remoteBranch ? [`${branch ?? 'HEAD'}:${remoteBranch}`] : branch ? [branch] : []),
    ];
  },
  git_pull: (input) => ['pull', ...words(input, `remote ${BRANCH}`)],
  git_fetch: (input) => ['fetch', ...words(input, 'remote')],
  git_merge: (input) => ['merge', ...flagIf(input, 'no_verify', '--no-verify'), ...words(input, BRANCH)],
  git_branch: (input) => (actionIn(input) === 'delete' || isSet(input, 'delete') ? deleteBranch(input) : ['branch']),
  'git_delete_branch git_branch_delete': deleteBranch,
  git_stash: (input) => ['stash', actionIn(input) ?? 'push'],
  git_stash_drop: () => ['stash', 'drop'],
  git_stash_clear: () => ['stash', 'clear'],
  git_worktree: (input) => [
    'worktree',
    actionIn(input) ?? 'list',
    ...flagIf(input, 'force', '--force'),
    ...words(input, 'worktree_path'),
  ],
  git_show(input) {
    const [revision, file] = [textIn(input, 'revision object ref') ?? 'HEAD', textIn(input, 'file_path')];
    return ['show', file ? `${revision}:${file}` : revision];
  },
};

function git(input: Input, args: string[]): Action[] {
  return [{ kind: 'run', words: ['git', ...args], folder: textIn(input, 'repo_path path directory cwd') }];
}

/** For a server that takes the rest of a program's command line. */
export const commandOf =
  (program: string): ToolRow =>
  (input) => {
    const line = lineIn(input, 'command cli_command')?.trim() ?? commandLine(textsIn(input, 'args'));
    return line ? shell(input, line.startsWith(`${program} `) ? line : `${program} ${line}`) : [];
  };

export const gitTools: ToolRows = {
  ...Object.fromEntries(Object.entries(GIT).map(([names, args]) => [names, (input: Input) => git(input, args(input))])),
  git_clone: (input) => likeCommand('git', 'clone', ...words(input, 'url repository_url local_path target_path path')),
  'git git_command run_git run_git_command': commandOf('git'),
};
