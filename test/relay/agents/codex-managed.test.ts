import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { managedForm } from '../../../relay/agents/codex/managed-form.ts';
import { wiring } from '../../../relay/agents/codex/wiring.ts';
import { applyEdit } from '../../../relay/agents/formats/hook-form.ts';
import { currentHome } from '../../../relay/host/home.ts';
import { useOps } from '../../support/ops.ts';

function useRequirements(own?: string) {
  const { root, home, userHome, project, write, read, has } = useOps();
  const place = { userHome, project, env: { HOLDGATE_CODEX_MANAGED_DIR: root } };
  const path = join(root, 'requirements.toml');
  if (own !== undefined) write(path, own);
  const wanted = new Map(wiring.events.map((event) => [event, wiring.handler(event, 'user', home, place)]));
  return {
    write,
    text: () => (has(path) ? read(path) : undefined),
    edit: (from, to) => write(path, read(path).replace(from, to)),
    install: () => managedForm.adding(wiring, path, wanted, undefined).edits.forEach(applyEdit),
    uninstall: () => managedForm.removing(wiring, path, undefined).forEach(applyEdit),
    events: () => managedForm.hooksAt(wiring, path).map(({ event }) => event),
    problems: () => wiring.obstacles(place).map(({ problem }) => problem),
  };
}

const THEIRS = `# Set by IT.
allowed_sandbox_modes = ["read-only"] # for now

[features] # few
apps = false

[[hooks.PreToolUse]]
matcher = "Bash"

[[hooks.PreToolUse.hooks]]
type = "command"
command = "/opt/it/audit"
`;

test.for([
  ['no file', undefined],
  ['settings, comments and hooks', THEIRS],
  ['Windows line ends and a byte-order mark', `\uFEFF${THEIRS.replaceAll('\n', '\r\n')}`],
  ['dotted keys', 'features.apps = false\nhooks.windows_managed_dir = "C:/it"\n'],
  ['the two settings already', '[features]\nhooks = true\n\n[hooks]\nmanaged_dir = "/opt/it"\n'],
])('with %s, an install only adds lines, a second changes nothing, and an uninstall undoes it', ([, own]) => {
  const file = useRequirements(own);
  file.install();
  const installed = file.text();
  expect(file.events().sort()).toEqual([...wiring.events].sort());
  const settings = parse(installed.replace('\uFEFF', ''));
  expect(settings).toMatchObject({
    features: { hooks: true },
    hooks: { managed_dir: own?.includes('\nmanaged_dir') ? '/opt/it' : dirname(currentHome().managed.launcher) },
  });
  expect(installed.replace(/^.* # added by Holdgate\r?\n/gm, '')).toBe(own ?? '');
  file.install();
  expect(file.text()).toBe(installed);
  file.uninstall();
  expect(file.text()).toBe(own);
});

test('a key that the organisation later puts in a table that Holdgate opened stays in that table', () => {
  const file = useRequirements('model = "a"');
  file.install();
  file.edit(/^hooks = true.*\n/m, '$&\napps = false\n');
  file.uninstall();
  expect(file.text()).toBe('model = "a"\n[features]\n\napps = false\n');
});

test.for([
  ['features.hooks = false\n', /turns the "hooks" feature off/],
  ['features = { apps = false }\n', /write "features" as a \[features\] table/],
  ['[hooks]\nStop = []\n', /write "hooks.Stop" as \[\[hooks.Stop\]\] tables/],
  ['a = 1\nb =\n', /requirements.toml:2:\d+: not valid TOML/],
])('%j is left as it is, with the cause named', ([own, message]) => {
  const file = useRequirements(own);
  expect(file.install).toThrow(message);
  expect(file.text()).toBe(own);
});

test("doctor minds a user's or a project's switch only once the requirements no longer keep hooks on", () => {
  const file = useRequirements();
  file.install();
  for (const path of ['../.codex/config.toml', '.codex/config.toml']) file.write(path, 'features.hooks = false\n');
  expect(file.problems()).toEqual([]);
  file.edit(/^hooks = true.*\n/m, '');
  expect(file.problems()).toEqual(Array(2).fill(expect.stringMatching(/config.toml turns the "hooks" feature off/)));
});
