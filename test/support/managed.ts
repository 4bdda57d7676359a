// A managed install in a scratch folder, and users who have never heard of Holdgate.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { useMachine } from './fixtures.ts';

/** Stages the install, then puts it in place as an MDM would. */
export async function manageMachine(fleet, code, ...flags) {
  const { admin } = fleet;
  const stage = join(admin.root, 'stage');
  const args = ['install', '--scope', 'managed', '--stage', stage, '--node', process.execPath, ...flags];
  const system = useMachine({ user: 'root' });
  const isPlace = ([name, path]) => name !== 'HOME' && path.startsWith(system.root);
  const places = Object.fromEntries(Object.entries(system.env).filter(isPlace));
  const { HOLDGATE_MANAGED_DIR, HOLDGATE_CLAUDE_MANAGED_DIR } = places;
  async function ship(invite, ...more) {
    await admin.must([...args, ...more], { env: { ...places, HOLDGATE_INVITE: invite } });
    cpSync(join(stage, system.root), system.root, { recursive: true });
  }
  await ship(code);
  const settingsPath = join(HOLDGATE_CLAUDE_MANAGED_DIR, 'managed-settings.d/50-holdgate.json');

  function newUser(name) {
    const user = useMachine({ user: name, cli: join(HOLDGATE_MANAGED_DIR, 'package/dist/holdgate.js') });
    Object.assign(user.env, places);
    const ask = (command, env = {}) =>
      user.shell(command, { argv: user.installedHook('PreToolUse', settingsPath), env });
    return { ...user, ask };
  }
  return { system, settingsPath, newUser, ship };
}
