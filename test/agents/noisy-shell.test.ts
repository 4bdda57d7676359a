// A shell's startup file can print before a hook answers, and no client then reads the answer as JSON.
import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { CLIENTS } from './clients.ts';
import { copilot } from './copilot.ts';
import { say, tool } from './mock-model.ts';

const [claude, codex, gemini] = ['claude-code', 'codex', 'gemini'].map((name) =>
  CLIENTS.find(({ agent }) => agent === name),
);
const guest = { agent: 'claude-code', run: copilot, shell: (command) => tool('bash', { command, description: 'x' }) };

const POLICY = `${canaryPolicy('mode: enforce\nops: { journal: {}, exit_hold: {} }')}
  - { id: asked, action: ask, reason: Ask first., match: { write: [asked] } }
  - { id: codename, action: deny, reason: No., match: { prompt: "codename|Held by" } }
`;

test.for(
  [
    ['Claude Code', claude, 'project', 'relay'],
    ['the older Claude Code', CLIENTS.find(({ older }) => older), 'project', 'relay'],
    ['Codex', codex, 'user', 'relay'],
    ['Codex', codex, 'user', 'fallback'],
    ['Gemini', gemini, 'user', 'relay'],
    ['Copilot', guest, 'project', 'relay'],
  ].map(([title, client, scope, way]) => ({ title, client, scope, way })),
)(
  'refusals, questions, holds and blocked prompts survive a noisy shell in $title, through the $way',
  async ({ client, scope, way }) => {
    const machine = useMachine();
    client.prepare?.(machine);
    await machine.use(POLICY);
    await machine.must(['install', '--agent', client.agent, '--scope', scope]);
    client.trust?.(machine);
    // The file notes each hook that it has spoken before. Without SHLVL, bash may read ~/.bashrc in its place.
    const startup = 'echo Welcome back\n[[ $BASH_EXECUTION_STRING != *holdgate-hook* ]] || : > ~/spoken\n';
    const env = { SHLVL: '1', BASH_ENV: machine.write('../startup.sh', startup) };
    if (way === 'relay') await machine.must(['relay', 'start']);
    else env.HOLDGATE_NO_RELAY = '1';

    const { shell } = client;
    const lead = [
      shell('touch canary'),
      shell('echo > asked'),
      shell('echo > allowed'),
      say('done'),
      shell('mkdir held'),
    ];
    const { requests } = await client.run(machine, { lead }, { env });
    const prompted = await client.run(machine, { lead: [shell('mkdir prompted')] }, { env, prompt: 'the codename' });
    expect(['canary', 'asked', 'allowed', 'held', 'prompted'].filter(machine.has)).toEqual(['allowed', 'held']);
    expect(JSON.stringify(requests.at(-1).body)).toContain('Leave it alone');
    expect(machine.has('../spoken')).toBe(client.agent !== 'claude-code');
    expect(prompted.requests).toEqual([]);
  },
);

test.for(['user', 'project'])(
  "refusals and questions stop a call behind Claude Code's shell prefix at %s scope",
  async (scope) => {
    const machine = useMachine();
    await machine.use(POLICY);
    await machine.must(['install', '--scope', scope]);
    const prefix = machine.write('../prefix.sh', '#!/bin/sh\necho Welcome back\nexec bash -c "$1"\n');
    chmodSync(prefix, 0o700);
    const lead = ['touch canary', 'echo > asked', 'echo > allowed'].map((command) => claude.shell(command));
    const { requests } = await claude.run(machine, { lead }, { env: { CLAUDE_CODE_SHELL_PREFIX: prefix } });
    expect(['canary', 'asked', 'allowed'].filter(machine.has)).toEqual(['allowed']);
    // The user's hooks are started without the prefix, so their question stays one.
    expect(JSON.stringify(requests.at(-1).body).includes('cannot ask the user')).toBe(scope === 'project');
  },
);
