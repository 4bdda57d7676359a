// A throw-away user: a home, a git project, and an environment built from nothing. It runs the built package.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';

export const DIST = join(import.meta.dirname, '../../dist');

/** Shared, since each new home would otherwise fill its own, and use it once. Benchmarks go without. */
export const COMPILE_CACHE = { NODE_COMPILE_CACHE: join(DIST, '../node_modules/.cache/holdgate') };

/** Outside the temp dir, which packs treat as disposable, and outside the checkout, which must get no hooks. */
export function scratchFolder() {
  const parent = join(homedir(), '.cache');
  mkdirSync(parent, { recursive: true });
  return realpathSync(mkdtempSync(join(parent, 'holdgate-')));
}

export async function run([program, ...args]: string[], { input = '', ...options }) {
  const started = performance.now();
  const child = spawn(program, args, options);
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status, stdout, stderr, ms: performance.now() - started };
}

/** What Claude Code makes of a hook's result. */
function verdictOf({ status, stdout }) {
  if (status !== 0) return status === 2 ? 'deny' : 'error';
  const answer = JSON.parse(stdout);
  return answer.hookSpecificOutput?.permissionDecision ?? answer.decision ?? 'none';
}

export const jsonLines = (lines: string) =>
  lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export function projectTools(project: string, env: Record<string, string>) {
  function write(path: string, content: string | Uint8Array = '') {
    const file = resolve(project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=dev', '-c', 'user.email=dev@example.com', ...args], {
      cwd: project,
      env,
      encoding: 'utf8',
    });
  return { write, git };
}

export type Machine = ReturnType<typeof createMachine>;

export function createMachine({
  user = 'dev',
  cli = join(DIST, 'holdgate.js'),
  origin = 'git@github.com:example/shop.git',
} = {}) {
  const root = scratchFolder();
  const home = join(root, user);
  const project = join(home, 'project');
  const holdgateHome = join(home, '.holdgate');
  const settingsPath = join(home, '.claude/settings.json');
  const env: Record<string, string> = {
    HOME: home,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    LANG: 'C.UTF-8',
    ...(process.env.VITEST && COMPILE_CACHE),
    HOLDGATE_MANAGED_DIR: join(root, 'opt/holdgate'),
    HOLDGATE_CLAUDE_MANAGED_DIR: join(root, 'managed'),
    HOLDGATE_CODEX_MANAGED_DIR: join(root, 'managed'),
    HOLDGATE_COPILOT_MANAGED_DIR: join(root, 'managed/copilot'),
    HOLDGATE_CURSOR_MANAGED_DIR: join(root, 'managed/cursor'),
    GEMINI_CLI_SYSTEM_SETTINGS_PATH: join(root, 'managed/gemini.json'),
    OPENCODE_TEST_MANAGED_CONFIG_DIR: join(root, 'managed/opencode'),
    QWEN_CODE_SYSTEM_SETTINGS_PATH: join(root, 'managed/qwen.json'),
  };
  const session = randomUUID();

  const { write, git } = projectTools(project, env);

  const holdgate = (args: string[], options = {}) =>
    run([process.execPath, cli, ...args], { cwd: project, ...options, env: { ...env, ...options.env } });

  async function must(args: string[], options = {}) {
    const { status, stdout, stderr } = await holdgate(args, options);
    if (status !== 0) throw new Error(`holdgate ${args.slice(0, 2).join(' ')} ended with ${status}: ${stderr}`);
    return stdout;
  }

  /** The command line exactly as `holdgate install` wired it. */
  function installedHook(eventName: string, path = settingsPath): string[] {
    const groups = JSON.parse(readFileSync(path, 'utf8')).hooks[eventName];
    const { command, args } = groups
      .flatMap(({ hooks }) => hooks)
      .find((hook) => hook.command.includes('holdgate-hook'));
    return args ? [command, ...args] : ['/bin/sh', '-c', command];
  }

  const payload = (eventName: string, fields = {}) =>
    `${JSON.stringify({ session_id: session, cwd: project, hook_event_name: eventName, ...fields })}\n`;

  async function send(eventName: string, fields = {}, options = {}) {
    const { argv = installedHook(eventName), input = payload(eventName, fields) } = options;
    const result = await run(argv, {
      input,
      cwd: project,
      env: { ...env, CLAUDE_PROJECT_DIR: project, ...options.env },
    });
    return {
      ...result,
      verdict: verdictOf(result),
      answer: result.status === 0 ? JSON.parse(result.stdout) : undefined,
    };
  }

  const call = (tool_name: string, tool_input: object, options = {}) =>
    send('PreToolUse', { tool_name, tool_input, tool_use_id: `toolu_${randomUUID()}`, ...options.fields }, options);

  write('README.md', '# shop\n');
  git('init', '-q', '-b', 'main');
  git('remote', 'add', 'origin', origin);
  git('add', '.');
  git('commit', '-qm', 'Start');

  return {
    ...{ root, home, project, holdgateHome, settingsPath, env, session },
    ...{ write, git, holdgate, must, installedHook, payload, send, call },
    /** Asks about a command. The text only travels inside the event; nothing runs it. */
    shell: (command: string, options = {}) => call('Bash', { command }, options),
    read: (path: string) => readFileSync(resolve(project, path), 'utf8'),
    has: (path: string) => existsSync(resolve(project, path)),
    status: async () => JSON.parse(await must(['status', '--json'])),
    rejects: async () => jsonLines(await must(['rejects', '--json'])),
    use: (policy: string) => must(['policy', 'use', write('../policy.yaml', policy)]),
    async enforce(policy: string) {
      await this.use(policy);
      await must(['install']);
      await must(['relay', 'start']);
    },
    /** Synchronous, so that it can run as the process exits. */
    close() {
      // A relay writes its address before it clears the other mark.
      if (['relay.starting', 'relay.address'].some((name) => existsSync(join(holdgateHome, name)))) {
        execFileSync(process.execPath, [join(DIST, 'holdgate.js'), 'relay', 'stop'], { env });
      }
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
