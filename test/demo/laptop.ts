// One laptop of the demo fleet: a scratch home with a real relay, whose installed hook is called as Claude Code would.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { homeAt } from '../../relay/host/home.ts';
import { createMachine, DIST } from '../support/machine.ts';
import { MCP_TOOLS, PERMISSION_MODES, ROUTINE, SLIPS } from './script.ts';

const MINUTE_MS = 60_000;

/** The same numbers from 0 to 1 on every run. */
function randomsFrom(text: string) {
  let state = [...text].reduce((sum, char) => sum * 31 + char.charCodeAt(0), 7) % 2_147_483_647;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export type Laptop = ReturnType<typeof createLaptop>;

export function createLaptop(person) {
  const machine = createMachine({ user: person.name, origin: `git@github.com:example/${person.repo}.git` });
  const random = randomsFrom(person.name);
  const pick = (all) => all[Math.floor(random() * all.length)];
  const clock = join(machine.root, 'clock');
  let relay: ReturnType<typeof spawn> | undefined;
  let behindMs = 0;

  /** By a rename, since the relay may read it at any moment. */
  function setClockBack(ms: number) {
    behindMs = Math.max(0, Math.round(ms));
    renameSync(machine.write(`${clock}.next`, String(behindMs)), clock);
  }

  setClockBack(0);
  machine.write('migrations/001.sql', 'create table orders (id int);\n');
  Object.assign(machine.env, {
    NODE_OPTIONS: `--import ${new URL('costume.js', import.meta.url)}`,
    ...{ DEMO_HOST: person.host, DEMO_USER: person.name, DEMO_CLOCK: clock },
  });

  /** Started here, since a relay that a hook starts leaves the costume behind with the rest of the environment. */
  async function startRelay() {
    relay = spawn(process.execPath, [join(DIST, 'holdgate.js'), 'relay', 'serve'], {
      env: machine.env,
      stdio: 'ignore',
    });
    while (!existsSync(homeAt(machine.holdgateHome).address)) {
      if (relay.exitCode !== null) throw new Error(`The relay of ${person.host} ended with ${relay.exitCode}.`);
      await sleep(20);
    }
  }

  async function stopRelay() {
    if (relay?.kill()) await once(relay, 'exit');
  }

  /** A session: routine calls and slips, and perhaps a prompt, a subagent's finding, edits and a note. */
  async function work({ minutesAgo = 0, slips = [pick(SLIPS)], prompt, finding, edits = 0, note } = {}) {
    const session_id = randomUUID();
    function send(event: string, fields = {}) {
      setClockBack(behindMs - random() * MINUTE_MS);
      return machine.send(event, {
        session_id,
        permission_mode: PERMISSION_MODES[person.name] ?? 'default',
        ...fields,
      });
    }
    const shell = (command: string) =>
      send('PreToolUse', { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() });

    setClockBack(minutesAgo * MINUTE_MS);
    await send('SessionStart', { source: 'startup' });
    if (prompt) await send('UserPromptSubmit', { prompt });
    for (let left = 3 + random() * 10; left > 0; left--) await shell(pick(ROUTINE));
    await send('PreToolUse', { tool_name: MCP_TOOLS[person.team], tool_input: {}, tool_use_id: randomUUID() });
    for (const command of slips) await shell(command);
    if (finding) {
      const { type, task, result } = finding;
      const id = randomUUID();
      const subagent = { agent_id: id, agent_type: type, last_assistant_message: result };
      await send('SubagentStop', { ...subagent, background_tasks: [{ id, type: 'subagent', description: task }] });
    }
    for (let edit = 0; edit < edits; edit++) {
      const tool_input = { file_path: join(machine.project, 'README.md'), old_string: 'shop', new_string: 'Shop' };
      await send('PostToolUse', { tool_name: 'Edit', tool_input, tool_response: {}, tool_use_id: randomUUID() });
    }
    if (edits > 0) await send('Stop', { stop_hook_active: false });
    if (note) await machine.must(['note', '--session', session_id, note]);
    await send('SessionEnd', { reason: 'other' });
    setClockBack(0);
  }

  /** Synchronous, so that it can run as the process exits. */
  function close() {
    relay?.kill('SIGKILL');
    machine.close();
  }

  return { ...person, machine, startRelay, stopRelay, work, close };
}
