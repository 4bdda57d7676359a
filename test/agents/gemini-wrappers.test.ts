import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandsMeant } from '../../relay/agents/gemini/shell-wrappers.ts';
import { useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';
import { gemini, prepareGemini } from './gemini.ts';
import { tool } from './mock-model.ts';

const WRAPPED = [
  'cmd /c touch F',
  'CMD.exe /d /s /c "touch ""F"""',
  'pwsh -Command "touch F"',
  "powershell -NoProfile -c 'touch ''F'''",
  'pwsh -c "true`ntouch F"',
  'bash -c touch F',
  '/no/such/ZSH -C touch F',
  'sh -c "name=F; touch $name"',
  "bash -c 'cmd /c sh -c touch F'",
];

test('a command that Gemini takes out of a wrapper is judged as it will run', async () => {
  const machine = useMachine();
  prepareGemini(machine);
  await machine.use(
    'version: 1\nmode: enforce\nrules: [{ id: no, action: deny, reason: No., match: { write: "no-*" } }]',
  );
  await machine.must(['install', '--agent', 'gemini']);
  const names = (prefix) => WRAPPED.map((_, index) => `${prefix}-${index}`);
  const lead = ['ok', 'no'].flatMap((prefix) =>
    names(prefix).map((name, index) => tool('run_shell_command', { command: WRAPPED[index].replace('F', name) })),
  );
  await gemini(machine, { lead });
  expect([...names('ok'), ...names('no')].filter(machine.has)).toEqual(names('ok'));
});

const BUNDLE = join(import.meta.dirname, 'node_modules/@google/gemini-cli/bundle');

test("whatever Gemini's own code makes of a wrapper is among the commands that are judged", async () => {
  const openings = [
    '/bin/sh -c',
    'Bash\t-C',
    'cmd /c',
    '"C:\\a b\\cmd.exe" /S /d /c',
    'pwsh -nop -c',
    "'pwsh' -Command",
  ];
  const pieces = ['a', ' b', '"', '""', "'", "''", '\\', '\\"', '`n', '`"', '$x', '”', '’', ';', '\n'];
  const insides = pieces.flatMap((one) => pieces.flatMap((two) => pieces.map((three) => `e${one}${two}${three}`)));
  const sent = openings.flatMap((opening) =>
    ['', '"', "'"].flatMap((quote) => insides.map((inside) => `${opening} ${quote}${inside}${quote}`)),
  );
  const chunk = readdirSync(BUNDLE).find(
    (name) => name.startsWith('chunk-') && readFileSync(join(BUNDLE, name)).includes('function stripShellWrapper('),
  );
  const script = `const { stripShellWrapper } = await import(process.argv[1]);
    const sent = await (await import('node:stream/consumers')).json(process.stdin);
    process.stdout.write(JSON.stringify(sent.map((command) => stripShellWrapper(command).trim())), () => process.exit());`;
  const { stdout } = await run([process.execPath, '--input-type=module', '-e', script, join(BUNDLE, chunk)], {
    input: JSON.stringify(sent),
    env: useMachine().env,
  });
  const stripped = JSON.parse(stdout);
  expect(stripped).toHaveLength(sent.length);
  const missed = sent
    .map((command, index) => ({ command, runs: stripped[index], judged: commandsMeant(command) }))
    .filter(({ runs, judged }) => !judged.some((one) => one.trim() === runs));
  expect(missed.slice(0, 12)).toEqual([]);
});
