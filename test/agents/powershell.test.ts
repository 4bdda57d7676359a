import { expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { PWSH, PWSH_ENV } from '../support/pwsh.ts';
import { claude } from './claude.ts';
import { say, tool } from './mock-model.ts';

const POLICY = `version: 1
mode: enforce
rules:
  - { id: canary, action: deny, reason: Leave it alone., match: { write: [canary] } }
`;

test("a rule holds in Claude Code's PowerShell tool, and other work there goes on", async ({ skip }) => {
  skip(!PWSH, 'pwsh is not installed');
  const machine = useMachine();
  await machine.use(POLICY);
  await machine.must(['install', '--agent', 'claude-code', '--scope', 'user']);
  machine.write('make.ps1', 'param($Name)\nNew-Item "$PSScriptRoot\\$Name"\n');
  const ways = (name) => [
    `Set-Content -Path .\\${name(1)} -Value x`,
    `'${name(2)}' | ForEach-Object { ni $_ }`,
    `./make.ps1 -Name ${name(3)}`,
  ];
  const commands = [...ways(() => 'canary'), ...ways((number) => `allowed-${number}`)];
  const { toolResults } = await claude(
    machine,
    { lead: [...commands.map((command) => tool('PowerShell', { command })), say('done')] },
    {
      allowed: 'PowerShell',
      env: { ...PWSH_ENV, PATH: `${machine.env.PATH}:${PWSH_ENV.PATH}`, CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' },
    },
  );

  const made = ['allowed-1', 'allowed-2', 'allowed-3'];
  expect(['canary', ...made].filter(machine.has)).toEqual(made);
  expect(toolResults.filter((result) => JSON.stringify(result).includes('Leave it alone'))).toHaveLength(3);
});
