// A machine with the gate for programs in-process. What it runs is real, so commands here only touch canary files.
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { ProgramGate } from '../../relay/cli/library/gate.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { homeAt } from '../../relay/host/home.ts';
import { writeUserPolicy } from '../../relay/policy/user-policy.ts';
import { PATIENTLY } from './fixtures.ts';
import { createMachine, DIST } from './machine.ts';

export const CANARY = ['touch', 'canary'];

export const touchRule = (more = {}) => ({
  id: 'no-touch',
  action: 'deny',
  reason: 'Nothing is touched here.',
  match: { run: 'touch' },
  ...more,
});

export const policyText = (fields = {}) => JSON.stringify({ version: 1, mode: 'enforce', ...fields });

export function useGate(env = {}) {
  const machine = createMachine();
  const home = homeAt(machine.holdgateHome);
  const installation = { node: process.execPath, cli: join(DIST, 'holdgate.js') };
  const gate = new ProgramGate({ cwd: machine.project, env: { ...machine.env, ...env } }, installation);

  /** Waits until every handler has ended. */
  const delivered = () =>
    vi.waitUntil(() => !existsSync(home.notifications) || readdirSync(home.notifications).length === 0, PATIENTLY);

  onTestFinished(async () => {
    await delivered();
    gate.close();
    if (existsSync(home.address)) machine.close();
    else rmSync(machine.root, { recursive: true, force: true, maxRetries: 5 });
  });

  function script(path: string, body: string) {
    const file = machine.write(path, `#!/bin/sh\n${body}\n`);
    chmodSync(file, 0o755);
    return file;
  }

  /** The policy counts as lying in the project, beside its scripts. */
  function use(fields = {}) {
    writeUserPolicy(home, 'test', compilePolicy(policyText(fields), join(machine.project, 'policy.yaml')).policy);
  }

  return { ...machine, files: home, gate, script, use, delivered };
}
