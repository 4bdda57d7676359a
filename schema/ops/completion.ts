import * as v from 'valibot';
import { Match } from '../match.ts';
import { between, opSettings, Paths, prose, setting, strict } from './common.ts';
import { INDICATORS } from './indicators.ts';

const DOCS = ['**/*.{md,mdx,rst,adoc}', '{doc,docs}/**', '!.claude/**', '!**/memory/*.md'];
const GENERATED = ['!{coverage,htmlcov,dist,target}/**', '!**/{node_modules,__pycache__,.pytest_cache}/**'];
const CODE = ['**', '!**/*.{md,mdx,rst,adoc,log}', '!{doc,docs}/**', '!.claude/**', '!.git/**', ...GENERATED];

const RUNS_NO_TESTS = ['--help', '--version', '--collect-only', '--list', '--listTests', '--no-run', '-DskipTests'];

const TESTS: Match = {
  run: [
    { program: ['vitest', 'jest', 'mocha', 'ava', 'pytest', 'py.test', 'tox', 'nox', 'rspec', 'phpunit', 'pest'] },
    { program: ['ctest', 'gotestsum', 'prove', 'bats', 'busted'] },
    { program: ['npm', 'pnpm', 'yarn', 'bun', 'composer'], subcommand: ['{t,test,test:*}', 'run{,-script} test{,:*}'] },
    {
      program: ['go', 'deno', 'dotnet', 'swift', 'dart', 'flutter', 'mix', 'lein', 'stack', 'cabal'],
      subcommand: 'test',
    },
    { program: ['playwright', 'ng', 'rails', 'meson', 'hatch', 'manage.py', 'artisan'], subcommand: 'test' },
    { program: ['cargo', 'dune', 'rebar3'], operands: ['test', 'nextest', 'runtest', 'eunit'] },
    { program: ['mvn', 'mvnw', 'sbt', 'xcodebuild', 'zig', 'bazel', 'bazelisk'], operands: ['test', 'verify'] },
    { program: ['gradle', 'gradlew'], operands: ['{,*:}{test,check}', '*Test'] },
    { program: ['make', 'just', 'task', 'rake', 'nx', 'turbo'], operands: ['test{,s,-*,:*}', 'check', 'spec'] },
    { program: 'python*', options: { '-m': ['pytest', 'unittest', 'tox'] } },
    { program: ['python*', 'php'], subcommand: '{*manage.py,artisan} test' },
    { program: ['node', 'tsx'], options: '--test' },
    'cypress run',
  ],
  // They are operands after `--`, as in `npm test -- --listTests`.
  not: { run: [{ options: RUNS_NO_TESTS }, { operands: RUNS_NO_TESTS }] },
};

const TICKET: Match = {
  any: [
    { run: ['{gh,glab} issue close', 'jira issue move', 'bd close', 'holdgate task complete'] },
    { tool: ['mcp__*{close,complete,transition}*{[iI]ssue,[tT]icket}*'] },
    { tool: 'mcp__*issue*', input: { state: '(?i)^(closed|done|completed)$' } },
    { tool: 'mcp__*__task', input: { action: '^complete$' } },
  ],
};

const SIMPLIFIED: Match = {
  any: [
    { tool: 'Skill', input: { skill: 'simplif' } },
    { tool: 'Agent', input: { subagent_type: 'simplif' } },
  ],
};

export const Completion = opSettings('Records six signs that a turn finished its work, and can insist on them.', {
  require: setting(v.array(v.picklist(INDICATORS)), ['tests_green'], 'The indicators that must hold.'),
  strict: strict('Makes the agent continue when it changed code and a required indicator does not hold.'),
  max_continues: setting(between(1, 8), 2, 'How often one turn is made to continue.'),
  exit_signal: setting(prose(100), 'EXIT_SIGNAL: true', "Text in the agent's last message that lets it stop anyway."),
  code: setting(Paths, CODE, 'The files that are code.'),
  docs: setting(Paths, DOCS, 'The files that are docs.'),
  tree_ignore: setting(Paths, [], 'Files whose changes leave the tree clean.'),
  tests: setting(Match, TESTS, 'A call that runs the tests.'),
  marker: setting(Match, { run: 'holdgate marker create' }, 'A call that creates a marker.'),
  ticket: setting(Match, TICKET, 'A call that closes the ticket.'),
  simplified: setting(Match, SIMPLIFIED, 'A call that simplifies the code.'),
  upload: setting(v.boolean(), true, 'false keeps the indicators on the machine.'),
});

/** The settings that say which calls count, in the language of rules. */
export const CALL_SETTINGS = ['tests', 'marker', 'ticket', 'simplified'] as const;
