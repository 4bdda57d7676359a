// PowerShell's own parser says what each text holds. It only parses them: nothing is run.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parsePowerShell } from '../../../relay/effects/powershell/parse-statements.ts';
import { labelledCases } from '../../support/judge.ts';
import { scratchFolder } from '../../support/machine.ts';
import { PWSH, PWSH_ENV } from '../../support/pwsh.ts';

const ORACLE = `using namespace System.Management.Automation.Language
$answers = foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
  $errors = $null
  $tree = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
  $commands = foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
    @($command.CommandElements | ForEach-Object {
      if ($_ -is [StringConstantExpressionAst]) { $_.Value }
      elseif ($_ -is [CommandParameterAst]) { '-' + $_.ParameterName }
      elseif ($_ -is [ConstantExpressionAst]) { $_.Extent.Text }
      else { '?' }
    }) -join '|'
  }
  @{ isValid = $errors.Count -eq 0; commands = @($commands) }
}
ConvertTo-Json -InputObject @($answers) -Depth 4 -EscapeHandling EscapeNonAscii`;

const SPELLINGS = [
  'a \'b\'\'c\' "d""e" f` g h\'i j\'k "l"m',
  'a -b:c -d: e --f=g -- h',
  'a `\n  b |\n  c\n  | d',
  'a b#c #d',
  'a b>c > d 2>&1 *>> e f',
  'a "$(b "$(c d)")" @"\n$(e) "f"\n"@',
  '$a = @{ b = c d; e = { f } }; $a.b[0].g((h), $(i))',
  'function a([int]$b = (c)) { begin { d } process { e } end { f } }',
  'do { a } until (b); :x while (c) { break x }; try { d } catch [A], [B] { e } finally { f }',
  'if (a) { b }\nelseif (c) { d }\nelse { e }',
  '7z x a.zip; . a; .\\b c; & d e & f',
  '$a, $b = c; $d ??= e; [int[]]$f = 1, 2; -not (g)',
  'a “b c” ‘d’',
  'a $b.c $d\\e ${f g} $env:H:i',
  'a (b',
  "a 'b",
  '"a" b',
  'a < b',
  'a |',
];

function* nodesIn(value) {
  if (typeof value !== 'object' || value === null) return;
  if (value.type) yield value;
  for (const child of Object.values(value)) yield* nodesIn(child);
}

function summary(text) {
  const nodes = [...nodesIn(parsePowerShell(text))];
  const word = (node) => (node.type === 'text' ? node.text : '?');
  const commands = nodes
    .filter(({ type }) => type === 'command')
    .map(({ name, args }) => [word(name), ...args.map(({ flag, value }) => flag ?? word(value))].join('|'));
  return { isValid: !nodes.some(({ cause }) => cause === 'syntax'), commands };
}

test('the commands, their words and the faults are those that PowerShell finds', { timeout: 60_000 }, ({ skip }) => {
  skip(!PWSH, 'pwsh is not installed');
  const texts = [...SPELLINGS, ...labelledCases('powershell.txt').map(({ command }) => command), ORACLE];
  const home = scratchFolder();
  const { stdout, stderr } = spawnSync(PWSH, ['-NoProfile', '-NonInteractive', '-Command', ORACLE], {
    env: { ...PWSH_ENV, HOME: home },
    input: JSON.stringify(texts),
    encoding: 'utf8',
  });
  rmSync(home, { recursive: true });
  expect(stderr).toBe('');
  const compared = ({ isValid, commands }, index) => [texts[index], isValid && commands.toSorted()];
  expect(texts.map(summary).map(compared)).toEqual(JSON.parse(stdout).map(compared));
});
