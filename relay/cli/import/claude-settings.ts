// Reads `permissions` in Claude Code's settings: https://code.claude.com/docs/en/permissions
import * as v from 'valibot';
import { describeIssues } from '../../../schema/common.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { isWellFormed, parseScript } from '../../effects/shell/syntax.ts';
import { ANY, runsFor } from './command-pattern.ts';
import { type Entry, NEVER_APPROVES, NotCarried, type Translation } from './entry.ts';

const Entries = v.nullish(v.array(v.string()), []);
const Settings = v.looseObject({
  permissions: v.nullish(v.looseObject({ deny: Entries, ask: Entries, allow: Entries }), {}),
});

const EDITING_TOOLS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];
const BASH_PARAMETER = /^(?:run_in_background|dangerouslyDisableSandbox|timeout|description)\s*:/;
const CONTENT_PARAMETER = /^(?:command|file_path|path|notebook_path|url)\s*:(?!\*$)/;

function partsOfEntry(entry: string): { tool?: string | undefined; specifier: string } {
  const [, tool, specifier = ''] = /^([\w*-]+)\s*(?:\((.*)\))?$/s.exec(entry) ?? [];
  return { tool, specifier: specifier.trim() };
}

function wholeTool(name: string): Translation {
  const glob = /^mcp__(?!.*(?:__|\*))/.test(name) ? `${name}__*` : name;
  return {
    match: { tool: name === 'Edit' ? EDITING_TOOLS : glob },
    matching: [{ tool: glob.replaceAll('*', 'example') }],
    passing: [{ tool: 'TodoWrite' }],
    notes: [],
  };
}

function parameter(tool: string, field: string, value: string): Translation {
  const call = tool === 'Bash' ? { command: 'ls' } : { tool };
  const pattern = value.split('*').map((part) => part.replace(/[\\^$.|?+()[\]{}]/g, '\\$&'));
  return {
    // The Agent tool was once called Task.
    match: {
      tool: /^(?:Agent|Task)$/.test(tool) ? ['Agent', 'Task'] : tool,
      input: { [field]: `^${pattern.join('.*')}$` },
    },
    matching: [{ ...call, input: { [field]: value.replaceAll('*', 'example') } }],
    passing: [{ ...call, input: { [field]: 'another' } }, call],
    notes: [],
  };
}

function command(specifier: string): Translation {
  const script = parseScript(specifier.replace(/:\*$/, ' *'));
  const node = isWellFormed(script) && script.commands.length === 1 ? script.commands[0]?.command : undefined;
  const stages = (node?.type === 'Pipeline' ? node.commands : [node]).map((stage) => {
    if (stage?.type !== 'Command' || !stage.name || stage.prefix.length + stage.redirects.length > 0) {
      throw new NotCarried('It is not one plain command, and a rule judges each command of a line alone.');
    }
    const words = [stage.name, ...stage.suffix].map((word) => {
      if (word.type !== 'Word')
        throw new NotCarried('It holds a redirect or an assignment. Write a rule on its effect.');
      return word.value.replaceAll('*', ANY);
    });
    return runsFor(words.slice(0, words.findLastIndex((word) => word !== ANY) + 1 || 1));
  });
  const [{ runs, sample }, piped, further] = stages as [ReturnType<typeof runsFor>, ...ReturnType<typeof runsFor>[]];
  if (piped) {
    const [from, program] = [runs[0], piped.runs[0]];
    if (further || typeof from !== 'string' || typeof program !== 'string' || `${from}${program}`.includes(' ')) {
      throw new NotCarried('Of a pipeline, a rule can say only which program feeds which.');
    }
    const match = { run: { program, stdin_from: from } };
    return { match, matching: [`${sample} example | ${piped.sample}`], passing: [`${sample} example`], notes: [] };
  }
  // `Bash(env)` is about the program alone, and `env CI=1 npm test` or `python -m pytest` is other work.
  if (/^[^\s*]+$/.test(specifier) && typeof runs[0] === 'string') {
    return {
      match: { run: runs[0], not: { run: [{ operands: ['*', 'unknown'] }, { options: ['-c', '-e', '-m'] }] } },
      matching: [sample],
      passing: [`${sample} example`],
      notes: [`The entry has no wildcard, so the rule matches ${sample} only without operands or code.`],
    };
  }
  return {
    match: { run: runs.length === 1 ? runs[0] : runs },
    matching: [sample],
    passing: [sample.split(' ').slice(0, -1).join(' ') || `echo ${shellQuote(sample)}`],
    notes: specifier.endsWith('*') ? [] : ['The rule also matches when more arguments follow.'],
  };
}

/** A gitignore pattern as a glob. A bare name, or one folder with all that it holds, matches at any depth. */
function globOfPath(written: string, slashMeans: string): string {
  const pattern = written.replace(/[{}]/g, '\\$&').replace(/\/$/, '/**');
  if (pattern.startsWith('//')) return pattern.replace(/^\/+/, '/');
  if (pattern.startsWith('/')) return `${slashMeans}${pattern}`;
  return /^(?!~\/|\.\/|\*\*)[^/]+(?:\/\*\*)?$/.test(pattern) ? `**/${pattern}` : pattern;
}

const sampleOfPath = (glob: string): string =>
  glob.replace(/\\(.)|\*\*\/|\*+|\?|\[[^!^\]][^\]]*\]/g, (token, escaped) => {
    if (escaped) return escaped;
    return token === '**/' ? '' : token[0] === '[' ? token.charAt(1) : token === '?' ? 'x' : 'example';
  });

interface Place {
  action: 'deny' | 'ask';
  /** The entries that follow in the same list. */
  later: readonly string[];
  /** The folder that a single leading slash stands for. */
  slashMeans: string;
}

/** A `!` entry carves only out of earlier relative ones, and never out of a folder that is blocked whole. */
const takesExclusions = (specifier: string): boolean => !/^[/~!]|\/(?:\*\*)?$/.test(specifier);

function path(tool: string, specifier: string, { action, later, slashMeans }: Place): Translation {
  if (specifier.endsWith(':*')) throw new NotCarried('`:*` means nothing in a path, so it never matched.');
  const glob = globOfPath(specifier, slashMeans);
  const excluded = later
    .map(partsOfEntry)
    .filter((other) => other.tool === tool && other.specifier.startsWith('!') && takesExclusions(specifier))
    .map((other) => globOfPath(other.specifier.slice(1), '.'));
  // A gitignore pattern that names a folder takes in all that it holds.
  const globs = [glob, ...(glob.endsWith('**') ? [] : [`${glob}/**`]), ...excluded.map((one) => `!${one}`)];
  const paths = globs.length === 1 ? glob : globs;
  const [key, program] = tool === 'Read' ? ['read', 'cat'] : ['write', 'touch'];
  const sample = sampleOfPath(glob);
  // Claude Code's Edit and Write tools refuse a path that may not be read.
  const unreadable = { any: [{ read: paths }, { tool: ['Edit', 'Write'], write: structuredClone(paths) }] };
  return {
    match: tool === 'Read' && action === 'deny' ? unreadable : { [key]: paths },
    matching: [
      { [key]: sample },
      `${program} ${sample.replace(/^(~\/)?(.*)$/s, (_, home = '', rest) => home + shellQuote(rest))}`,
    ],
    passing: [...excluded.map(sampleOfPath), 'README.md'].map((one) => ({ [key]: one })),
    notes: [
      ...(tool === 'Read' || tool === 'Edit' ? [] : [`Claude Code never applies a path to ${tool}. The rule does.`]),
      ...(/^\/(?!\/)/.test(specifier) ? [`A single leading slash is not the disk's root, so this is ${glob}.`] : []),
    ],
  };
}

function translate(entry: string, place: Place): Translation {
  const { tool, specifier } = partsOfEntry(entry);
  if (!tool) throw new NotCarried('It is neither Tool nor Tool(specifier).');
  const isPathTool = tool === 'Read' || EDITING_TOOLS.includes(tool);
  if (specifier === '' || specifier === '*' || specifier === 'domain:*') return wholeTool(tool);
  if (tool.startsWith('mcp__')) throw new NotCarried('Claude Code skips an MCP entry that has parentheses.');
  if (CONTENT_PARAMETER.test(specifier)) throw new NotCarried('Claude Code ignores an entry on this parameter.');
  if (tool === 'Bash' && !BASH_PARAMETER.test(specifier)) return command(specifier);
  if (isPathTool) return path(tool, specifier, place);
  const [, field, value] = /^(\w+)\s*:\s*(.+)$/s.exec(specifier) ?? [];
  if (tool === 'WebFetch' && field === 'domain' && value) {
    const host = value.toLowerCase().replace(/\.$/, '');
    const url = `https://${host.replaceAll('*', 'www')}/`;
    const passing = [{ fetch: 'https://other.example/' }];
    return { match: { fetch: host }, matching: [{ fetch: url }, `curl ${shellQuote(url)}`], passing, notes: [] };
  }
  if (field && value && /^(?:Bash|Agent|Task)$/.test(tool)) return parameter(tool, field, value);
  if (tool === 'Agent' || tool === 'Task') return parameter(tool, 'subagent_type', specifier);
  throw new NotCarried(
    `What ${tool} takes in parentheses is not translated. A rule with \`tool\` and \`input\` may say it.`,
  );
}

function settingsIn(text: string, file: string): v.InferOutput<typeof Settings> {
  try {
    return v.parse(Settings, JSON.parse(text));
  } catch (error) {
    const cause = v.isValiError(error) ? describeIssues(error.issues) : messageOf(error);
    throw new UserError(`${file} cannot be read as Claude Code's settings, which are plain JSON: ${cause}.`);
  }
}

export function readClaudeSettings(text: string, file: string, isUserSettings: boolean): Entry[] {
  const { permissions, sandbox } = settingsIn(text, file);
  const { deny, ask, allow, ...others } = permissions;
  const listed = (action: Place['action'], written: string[]): Entry[] =>
    written
      .map((entry) => entry.trim())
      .filter(Boolean)
      .flatMap((entry, index, all): Entry[] => {
        const { tool, specifier } = partsOfEntry(entry);
        const place = { action, later: all.slice(index + 1), slashMeans: isUserSettings ? '~/.claude' : '.' };
        if (!specifier.startsWith('!')) return [{ text: entry, action, translate: () => translate(entry, place) }];
        const earlier = all.slice(0, index).map(partsOfEntry);
        const isUsed = earlier.some((other) => other.tool === tool && takesExclusions(other.specifier));
        return isUsed ? [] : [{ text: entry, why: 'It carves nothing out of an earlier entry.' }];
      });
  const unread = [...Object.keys(others).map((key) => `permissions.${key}`), ...(sandbox ? ['sandbox'] : [])];
  return [
    ...listed('deny', deny),
    ...listed('ask', ask),
    ...(allow.length > 0 ? [{ text: `permissions.allow (${allow.length})`, why: NEVER_APPROVES }] : []),
    ...unread.map((key) => ({ text: key, why: 'Only `deny` and `ask` are read.' })),
  ];
}
