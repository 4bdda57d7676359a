// Commands, events and policies built to cost as much as their size allows. They are only ever judged.

export const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');

/** As many of the unit as fit the size, between a start and an end. */
const filled =
  (start, unit, end = '') =>
  (size) =>
    start + unit.repeat(Math.floor((size - start.length - end.length) / unit.length)) + end;

const distinct =
  (start, make, end = '') =>
  (size) =>
    start + numbered(Math.floor((size - start.length - end.length) / make(size).length), make) + end;

const nested = (open, close) => (size) => {
  const depth = Math.floor((size - 6) / (open.length + close.length));
  return `: ${open.repeat(depth)}a${close.repeat(depth)}`;
};

const VARIABLES = numbered(480, (n) => `export v${n}=1;`);
const BRANCHES = 'if a; then cd b; fi; if a; then cd c; fi; ';

/** Each makes a command of about this many characters. */
export const HEAVY_COMMANDS: Record<string, (size: number) => string> = {
  commands: filled('', 'a;'),
  'commands on lines': filled('', 'a\n'),
  'git commands': filled('', 'git push origin a;'),
  pipeline: distinct('', (n) => `p${n}|`, 'a'),
  words: filled('echo ', 'a '),
  options: distinct('tool ', (n) => `-o${n} `),
  abbreviations: filled('git commit ', '--zz '),
  cluster: filled('rm -', 'f'),
  'paths read': distinct('cat ', (n) => `f${n} `),
  'paths deleted': distinct('rm -rf ', (n) => `/srv/f${n} `),
  'paths copied': distinct('cp -r ', (n) => `f${n} `, 'dist'),
  'deep paths': filled('cat ', `${'a/'.repeat(1500)} `),
  'one long path': filled('rm -r ', 'a/'),
  redirects: distinct('a ', (n) => `>f${n} `),
  hosts: distinct('curl ', (n) => `h${n}.é `),
  globs: filled('cat ', '*/* '),
  stars: filled('cat ', '*a'),
  brackets: filled('cat ', '['),
  braces: filled('echo ', '{a,b}'),
  'open braces': filled('echo ', '{'),
  'brace choices': filled('echo {', 'a,', '}'),
  'nested braces': nested('{a,', '}'),
  quotes: filled('echo ', '"a"'),
  variables: filled('a=b; echo ', '$a'),
  'split variables': filled('IFS=:; a=b; echo ', '$a '),
  assignments: filled(VARIABLES, 'a=1;'),
  prefixes: filled(VARIABLES, 'a=1 b;'),
  exports: filled(VARIABLES, 'git commit;'),
  'exports in branches': filled(VARIABLES + BRANCHES, 'a;'),
  children: filled(VARIABLES, 'sh -c a;'),
  reads: filled(`${VARIABLES} read `, 'a '),
  functions: filled(
    numbered(480, (n) => `f${n}(){ a; };`),
    'f(){ a; };',
  ),
  branches: filled(VARIABLES, 'a||b=1;'),
  'words in branches': filled(`${BRANCHES}cat `, 'a '),
  appends: filled('', 'a+=(b);'),
  trims: filled(`a=${'a'.repeat(500)}; : `, '${a##*a*b} '),
  'long trim': filled(`a=${'a'.repeat(500)}; : \${a##`, '*a', '}'),
  substitutions: filled('echo ', '$(a)'),
  'nested substitutions': nested('$(', ')'),
  'nested defaults': nested('${a:-', '}'),
  'nested quotes': nested('"$(', ')"'),
  'nested arithmetic': nested('$((', '))'),
  'open arithmetic': filled('', '(('),
  'open substitutions': filled('echo ', '$(('),
  backticks: filled('echo ', '`a`'),
  arithmetic: filled('echo $((', '1+', '1))'),
  tests: filled('[[ ', 'a && ', 'a ]]'),
  cases: filled('case a in ', 'a) ;; ', 'esac'),
  heredocs: filled('', 'cat <<E\na\nE\n'),
  'open heredocs': filled('cat ', '<<E '),
  'heredocs that look like data': filled('a[1<<A]=1\ncat ', '<<E ', '\nA'),
  'heredoc of operators': filled("cat > a <<'E'\n", '<<|(', '\nE'),
  'quoted operators': filled('echo ', `'|'"|"`),
  'heredoc text': filled("cat > a <<'E'\n", 'token = sk- some text\n', 'E'),
  'heredoc variables': filled('cat > a <<E\n', '$a ', '\nE'),
  'heredoc through a pipeline': filled("cat <<'E' | cat | cat | cat | tee a\n", 'password AKIA text\n', 'E'),
  'heredoc lines': filled("while read a; do cat $a; done <<'E'\n", 'a\n', 'E'),
  'heredoc items': filled("xargs cat <<'E'\n", 'a\n', 'E'),
  'loop items': filled('for a in ', 'a ', '; do cat $a; done'),
  comments: filled('', '#\n'),
  continuations: filled('git reset --hard ', '\\\n'),
  spaces: filled('git reset --hard "', ' ', 'a"'),
  'line ends in code': filled("sh -c '", '\n', "'"),
  'spaces in code': filled("sh -c '", ' ', "'"),
  eval: filled('eval eval eval eval ', 'a '),
  printf: filled("printf '%s' ", 'a '),
  python: filled("python3 - <<'E'\n", 'open("a")\n', 'E'),
  'python brackets': filled("python3 - <<'E'\n", '(', '\nE'),
  'python sums': filled("python3 - <<'E'\n", '"a"+', '\nE'),
  javascript: filled("node <<'E'\n", 'a.b(`${c}`)/', '\nE'),
  perl: filled("perl <<'E'\n", 'unlink "$a";', '\nE'),
  sed: filled("sed '", 's/a/b/;', "' a"),
  awk: filled("awk '", 'print > "a";', "' a"),
  find: filled('find . ', '-name a -delete -o ', '-print'),
  'find exclusions': filled('find . ', '! -name a -name b -delete -o ', '-print'),
  checkouts: filled('', 'git checkout src;'),
  patch: distinct("git apply <<'E'\n", (n) => `+++ b/f${n}\n`, 'E'),
  'doubling calls': () => `${numbered(30, (n) => `f${n}() { f${n + 1}; f${n + 1}; }; `)}f0`,
  'doubling values': () => `a=xx; ${'a=$a$a; '.repeat(60)}`,
  'doubled text, written': () => `a='sk- token=a '; ${'a=$a$a; '.repeat(19)} echo "$a" > b`,
  'doubled paths': () => `a='/srv/a '; ${'a=$a$a; '.repeat(16)} rm -rf $a`,
};

const event = (tool_name, tool_input, fields = {}) =>
  JSON.stringify({ hook_event_name: 'PreToolUse', tool_name, tool_input, ...fields });
const withJson = (json) => (size) => event('mcp__a__b', { a: 'HERE' }).replace('"HERE"', () => json(size));
const SOURCE = 'const token = await fetchToken(user, "sk-", { retries: 3 }); // AKIA é\n';
const source = filled('', SOURCE);

/** Each makes a payload of about this many bytes, in the format that Claude Code and Codex share. */
export const HEAVY_EVENTS: Record<string, (size: number) => string> = {
  'a Write': (size) => event('Write', { file_path: 'a.ts', content: source(size * 0.9) }),
  'a Write of near misses': (size) => event('Write', { file_path: 'a.ts', content: filled('', 'ghp_a1 ')(size) }),
  'an Edit, done': (size) =>
    event(
      'Edit',
      { file_path: 'a.ts', old_string: 'a', new_string: 'b' },
      { hook_event_name: 'PostToolUse', tool_response: { originalFile: source(size * 0.9) } },
    ),
  'many edits': (size) =>
    event('MultiEdit', { file_path: 'a.ts', edits: Array(size >> 5).fill({ new_string: 'some more text' }) }),
  'a command, done': (size) =>
    event(
      'Bash',
      { command: 'npm test' },
      { hook_event_name: 'PostToolUse', tool_response: { stdout: source(size * 0.9) } },
    ),
  'a prompt': (size) => JSON.stringify({ hook_event_name: 'UserPromptSubmit', prompt: source(size * 0.9) }),
  'a long path': (size) => event('Write', { file_path: filled('', 'a/')(size), content: '' }),
  'a long folder': (size) => event('Read', { file_path: 'a' }, { cwd: filled('/', 'a/')(size) }),
  'a long address': (size) => event('WebFetch', { url: filled('https://', 'é.')(size * 0.6) }),
  'a long glob': (size) => event('Grep', { pattern: 'a', glob: filled('{', 'a,', '}')(size) }),
  'a long tool name': (size) => event(filled('mcp_', 'a')(size), {}),
  'a long session id': (size) => event('Read', { file_path: '.env' }, { session_id: filled('', 'a')(size) }),
  'a long text for a server': withJson((size) => JSON.stringify(source(size * 0.9))),
  'many texts': withJson(filled('[', '"a",', '0]')),
  'many objects': withJson(filled('[', '{},', '0]')),
  'many keys': withJson(distinct('{', (n) => `"k${n}":0,`, '"a":0}')),
  'deep lists': withJson((size) => '['.repeat(size >> 1) + ']'.repeat(size >> 1)),
};

const HEAD = 'version: 1\nmode: enforce\nrules:\n';
const ruleWith = (match) => (n) => `- {id: r${n}, action: deny, reason: No, match: ${match}}\n`;

/** Each makes a policy of about this many characters. */
export const HEAVY_POLICIES: Record<string, (size: number) => string> = {
  rules: distinct(HEAD, ruleWith('{write: "a/**/*.b"}')),
  'braces in globs': distinct(HEAD, ruleWith(`{read: "${'{a,b}/'.repeat(8)}*"}`)),
  'repeats in regexes': distinct(HEAD, ruleWith('{content: "[a-z]{1000}[a-y]{1000}b"}')),
  'the largest regex': () => `${HEAD}${ruleWith(`{content: "${'a{999}'.repeat(333)}"}`)(0)}`,
  'the most globs': () => HEAD + numbered(45, ruleWith(`{read: "${'{a,b}/'.repeat(8)}*"}`)),
  'one long regex': filled(`${HEAD}- {id: r, action: deny, reason: No, match: {content: "`, 'a{999}', '"}}'),
  'one long glob': filled(
    `${HEAD}- {id: r, action: deny, reason: No, match: {read: "${'{a,b}'.repeat(8)}`,
    '*a',
    '"}}',
  ),
  'commands to compare': distinct(
    `${HEAD}- {id: r, action: deny, reason: No, match: {run: [${numbered(200, (n) => `p${n}, `)}git], any: [`,
    (n) => `{run: git a${n}},`,
    ']}}',
  ),
  'unknown keys': distinct('', (n) => `k${n}: 1\n`),
  'deep lists': filled('a: ', '['),
  'deep items': filled('', '- '),
  'aliases that double': () => `a0: &a0 [a]\n${numbered(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`,
};

const SECRET_STARTS = [
  'token=',
  'token="',
  'token=\\"',
  'password',
  'curl ',
  'curl -u',
  'a://a:',
  'Cookie: ',
  '<token>',
];
const FILLERS = [' ', 'a', '\\', '\\\n', '"', " '", '&a', ')', '\x1b[1m'];
const NEAR_SECRETS = [
  ...['key', 'key=', 'key_', 'key ', 'token=$A ', "token='", 'eyJ', '-eyJ', 'ask-', 'SG.', '://a:'],
  ...['curl "', ' -u', ' -b ', '<key>', 'cookie:', '-----BEGIN '],
];

/** Each makes a text of about this many characters, on which a careless search for secrets would backtrack. */
export const HEAVY_TEXTS = [
  ...[...FILLERS, ...NEAR_SECRETS].map((unit) => filled('', unit)),
  ...SECRET_STARTS.flatMap((start) => FILLERS.map((unit) => filled(start, unit))),
];
