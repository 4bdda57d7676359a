// Settings outside the wired file can turn Holdgate's hooks off, and both `doctor` and the fleet must hear of it.
import { expect, test } from 'vitest';
import { wiring as claudeCodeWiring } from '../../../relay/agents/claude-code/wiring.ts';
import { wiring as codexWiring } from '../../../relay/agents/codex/wiring.ts';
import { canaryPolicy, useFleet, useMachine } from '../../support/fixtures.ts';

const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: '/opt/holdgate/bin/holdgate-hook' }] }] };
const DROP_IN = '../../managed/managed-settings.d/50-holdgate.json';
const LATER = '../../managed/managed-settings.d/90-theirs.json';
const MAIN = '../../managed/managed-settings.json';
const REMOTE = '../.claude/remote-settings.json';
const PROJECT = '.claude/settings.json';
const REQUIREMENTS = '../../managed/requirements.toml';
const merge = { managedSourcesBehavior: 'merge' };

function problemsOf(wiring, files) {
  const machine = useMachine();
  for (const [path, content] of Object.entries(files)) {
    machine.write(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
  const place = { userHome: machine.home, project: machine.project, env: machine.env };
  expect(wiring.overrides(place)).toEqual(wiring.obstacles(place));
  return wiring.obstacles(place).map(({ problem }) => problem);
}

test.for([
  ['a drop-in alone', { [DROP_IN]: { hooks }, [PROJECT]: { disableAllHooks: true } }, []],
  ['a higher source', { [DROP_IN]: { hooks }, [REMOTE]: { model: 'x' } }, ['remote-settings.json alone']],
  ['a higher source that is empty', { [DROP_IN]: { hooks }, [REMOTE]: {} }, []],
  ['a higher source that merges', { [DROP_IN]: { hooks }, [REMOTE]: { model: 'x', ...merge } }, []],
  ['a higher source with the hooks', { [DROP_IN]: { hooks }, [REMOTE]: { hooks } }, []],
  ['"merge" in the lower source', { [DROP_IN]: { hooks, ...merge }, [REMOTE]: { model: 'x' } }, ['alone']],
  ['a lock in the console', { [REMOTE]: { allowManagedHooksOnly: true } }, ['allowManagedHooksOnly']],
  ['a lock beside our drop-in', { [DROP_IN]: { hooks }, [MAIN]: { allowManagedHooksOnly: true } }, []],
  [
    'a lock that a drop-in lifts',
    { [MAIN]: { allowManagedHooksOnly: true }, [LATER]: { allowManagedHooksOnly: false } },
    [],
  ],
  [
    'a later drop-in',
    { [DROP_IN]: { hooks }, [LATER]: { disableAllHooks: true } },
    ['90-theirs.json: "disableAllHooks"'],
  ],
])('Claude Code with %s', ([, files, expected]) => {
  expect(problemsOf(claudeCodeWiring, files)).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test.for([
  ['the lock', { [REQUIREMENTS]: 'allow_managed_hooks_only = true\r\n' }, ['allow_managed_hooks_only']],
  ['the lock lifted', { [REQUIREMENTS]: 'allow_managed_hooks_only = false' }, []],
  ['the feature pinned off', { [REQUIREMENTS]: '[features]\nhooks = false' }, ['"hooks" feature']],
  ['a managed default', { '../../managed/managed_config.toml': 'features.hooks = false' }, ['"hooks" feature']],
  ['a broken file', { [REQUIREMENTS]: '[' }, ['not valid TOML']],
])('Codex with %s', ([, files, expected]) => {
  expect(problemsOf(codexWiring, files)).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test("doctor and the fleet hear of a setting that turns the hooks off, but the fleet not of a personal project's", async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy('mode: enforce\nscope: { repos: ["github.com/example/*"] }'));
  const device = useMachine();
  await fleet.enrol(device);
  device.write('../.claude.json', JSON.stringify({ projects: { [device.project]: {} } }));
  async function seen() {
    await device.must(['sync']);
    const [{ health }] = (await fleet.get('/devices')).items;
    return { doctor: (await device.holdgate(['doctor'])).status === 0, fleet: health.agents[0].wired };
  }
  expect(await seen()).toEqual({ doctor: true, fleet: true });
  device.write(REMOTE, '{"allowManagedHooksOnly": true}');
  expect(await seen()).toEqual({ doctor: false, fleet: false });
  device.write(REMOTE, '{}');
  device.write(PROJECT, '{"disableAllHooks": true}');
  expect(await seen()).toEqual({ doctor: false, fleet: false });
  device.git('remote', 'set-url', 'origin', 'git@github.com:me/hobby.git');
  expect(await seen()).toEqual({ doctor: false, fleet: true });
});
