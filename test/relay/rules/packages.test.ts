import { describe, expect, test } from 'vitest';
import { toolCallOf as codexCall } from '../../../relay/agents/codex/tools.ts';
import { toolCallIn as copilotCall } from '../../../relay/agents/copilot/tools.ts';
import { toolCallIn as geminiCall } from '../../../relay/agents/gemini/tools.ts';
import { display } from '../../../relay/base/unknown.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { packagesOf } from '../../../relay/effects/packages/commands.ts';
import { toolCallOf } from '../../../relay/effects/tools.ts';
import { subjectOfExample } from '../../../relay/policy/examples.ts';
import { exampleWorld } from '../../../relay/rules/example-world.ts';
import { createRuleSet } from '../../../relay/rules/rule-set.ts';

const committed = {
  'package.json':
    '{\r\n  "version": "1.0.0",\r\n  "scripts": {\r\n    "a": "b"\r\n  },\r\n  "dependencies": {\r\n    "lodash": "^4",\r\n    "typescript": "5"\r\n  }\r\n}\r\n',
  'requirements.txt': '# pinned\nFlask_Login==1\n',
  'pyproject.toml': '[project]\nname = "a"\ndependencies = [\n  "httpx",\n]\n',
  'Cargo.toml': '[package]\nname = "a"\n\n[dependencies]\nserde_json = "1"\n',
  'go.mod': 'module example.com/a\n\nrequire (\n\texample.com/had v1.0.0\n)\n',
  Gemfile: "gem 'rake'\n",
  'extra.txt': 'numpy\n',
};
const world = exampleWorld({ committed, files: ['node_modules/.bin/vitest'] });
const addedBy = (call) =>
  analyse(call, world)
    .flatMap((step) => packagesOf(step, world))
    .map(({ ecosystem, name }) => `${ecosystem}:${name === '\0' ? '?' : display(name)}`)
    .join(' ');

test.each([
  ['npm i -D Left-Pad@1.3 @a/b@next lodash@5', 'npm:left-pad npm:@a/b'],
  ['npm --registry https://r.test -w web install lodash@npm:evil@1', 'npm:evil'],
  ['npm i a/b git+https://u:p@git.test/c/d.git#main', 'npm:github.com/a/b npm:git.test/c/d'],
  ['yarn add lodash@github:a/b', 'npm:github.com/a/b'],
  ['yarn workspace web add a; pnpm -F web add b; bun a c; deno add npm:d', 'npm:a npm:b npm:c npm:d'],
  ['npx -y a@1 -p b --help; npm exec -- c d; pnpm dlx e; npx -p f vitest', 'npm:a npm:c npm:e npm:f'],
  ['npm create vite@latest app; npm init @a', 'npm:create-vite npm:@a/create'],
  ['npm pkg set dependencies.a=1 version=2', 'npm:a'],
  ['npm i "$P"', 'npm:?'],
  ['sudo python3 -m pip install -i https://r.test "Py_YAML[x]>=6" flask.login', 'pypi:py-yaml'],
  [
    'uv add --group dev a; uv pip install b; uvx --from c d; uv run --with e,f x.py; pipx run g h',
    'pypi:a pypi:b pypi:c pypi:e pypi:f pypi:g',
  ],
  ['poetry add a@^1; pip3 install -r extra.txt', 'pypi:a pypi:numpy'],
  ['cargo +nightly add Tokio_Util@1 -F full serde-json; cargo install --version 1 b', 'cargo:tokio-util cargo:b'],
  ['go get -u example.com/b/...; go run example.com/c@v1 example.com/d@v1', 'go:example.com/b go:example.com/c'],
  ['gem install a:1 -v 2; bundle add b --group test', 'gem:a gem:b'],
  ['echo "Requests==2" >> requirements.txt', 'pypi:requests'],
  ['echo "$P==1" | tee -a requirements-dev.txt', 'pypi:?'],
  ['cat >> Cargo.toml <<\'X\'\nb = { package = "real", version = "1" }\nc = { path = "c" }\nX', 'cargo:real'],
  ['cat > web/package.json <<X\n{"dependencies":{"lodash":"4","a":"1","b":"workspace:*"}}\nX', 'npm:a'],
  ['echo "replace example.com/had => example.com/fork v1.0.0" >> go.mod', 'go:example.com/fork'],
  ['echo "gem \'rails\'" >> Gemfile', 'gem:rails'],
  ['sed -i s/lodash/other/ package.json', 'npm:other'],
  ['jq \'.dependencies.a = "1"\' package.json > t && mv t package.json', 'npm:?'],
  [
    'git apply <<X\n--- a/go.mod\n+++ b/go.mod\n@@ -3,2 +3,3 @@\n require (\n+\texample.com/b v1.0.0\n \texample.com/had v1.0.0\nX',
    'go:example.com/b',
  ],
])('%j adds %s', (command, expected) => expect(addedBy(toolCallOf('Bash', { command }))).toBe(expected));

test.each([
  'npm ci; npm install --omit dev; yarn; pnpm i --frozen-lockfile; npm rm a; npm update; npm view a; npm init -y',
  'npm i lodash@latest ./local file:../a; npm i --dry-run a; npm run add a; npm i 2>&1',
  'npx vitest run; npx tsc; cd src && npx lodash; npx --no-install a; pnpm exec a; npx --version',
  'pip install -r requirements.txt -e ".[dev]" -U pip; pip uninstall a; pip install HTTPX; uv run pytest; uv sync',
  'cargo install --path .; cargo remove a; cargo build; bundle install; bundle exec rake',
  'go get example.com/had/sub@v2 example.com/b@none; go install ./...; go run main.go; go mod download',
  'pip freeze > requirements.txt; cp package.json /tmp/package.json; sed -i /lodash/d package.json',
  'jq \'.version = "2.0.0"\' package.json > t && mv t package.json',
])('%j adds nothing', (command) => expect(addedBy(toolCallOf('Bash', { command }))).toBe(''));

describe.each([
  ['Claude Code', (file_path, old_string, new_string) => toolCallOf('Edit', { file_path, old_string, new_string })],
  [
    'MultiEdit',
    (file_path, old_string, new_string) => toolCallOf('MultiEdit', { file_path, edits: [{ old_string, new_string }] }),
  ],
  [
    'Write',
    (file_path, before, after) =>
      toolCallOf('Write', { file_path, content: committed[file_path].replace(before, after) }),
  ],
  [
    'Gemini',
    (file, old_string, new_string) =>
      geminiCall({
        cwd: world.cwd,
        tool_name: 'replace',
        tool_input: { file_path: `${world.cwd}/${file}`, old_string, new_string },
      }),
  ],
  ['Copilot', (path, old_str, new_str) => copilotCall({ tool_name: 'Edit', tool_input: { path, old_str, new_str } })],
  [
    'Codex',
    (path, before, after) =>
      codexCall('apply_patch', {
        command: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n${after.replace(/^/gm, '+')}\n*** End Patch`,
      }),
  ],
])('an edit by %s', (_, edit) => {
  test.each([
    ['package.json', '    "lodash": "^4",', '    "lodash": "^4",\n    "a": "latest",', 'npm:a'],
    ['package.json', '    "lodash": "^4",', '    "lodash": "^5",', ''],
    ['package.json', '    "lodash": "^4",', '', ''],
    ['package.json', '    "a": "b"', '    "a": "b",\n    "c": "1"', ''],
    ['pyproject.toml', '  "httpx",', '  "httpx",\n  "Rich",', 'pypi:rich'],
    ['Cargo.toml', 'name = "a"', 'name = "a"\nedition = "2021"', ''],
  ])('%s: %j to %j', (path, before, after, expected) => expect(addedBy(edit(path, before, after))).toBe(expected));
});

test.each([
  [['event-stream'], 'npm i a x@npm:event-stream@3', 'npm i event-streams'],
  [['pypi:Py_YAML'], 'pip install py.yaml', 'npm i py-yaml'],
  [['example.com/bad'], 'go install example.com/bad/v2/cmd@latest', 'go get example.com/badge'],
  [{ except: ['@example/*', 'npm:a'] }, 'npm i a @example/b c', 'npm i a @example/b'],
  [{ except: 'npm:a' }, 'pip install a', 'pip list'],
  [{ except: '*' }, 'npm i "$P"', 'npm i a'],
])('package: %j', (names, matching, passing) => {
  const rules = createRuleSet([{ id: 'r', action: 'deny', reason: 'No.', match: { package: names } }]);
  const evidence = (command) => rules.match(subjectOfExample({ command })).map((hit) => hit.evidence);
  expect([matching, passing].map(evidence)).toEqual([[expect.stringContaining('(adds ')], []]);
});

test.each([
  ['package: lodash@4', /versions are not compared/],
  ['package: "pip:a"', /ecosystems are/],
  ['agent: claude', /"claude-code"/],
  ['permission_mode: bypass', /"bypassPermissions"/],
])('%s is refused with advice', (match, advice) => {
  const text = `{ version: 1, mode: enforce, rules: [{ id: r, action: deny, reason: No., match: { ${match} } }] }`;
  expect(() => compilePolicy(text, 'p.yaml')).toThrow(advice);
});

test('a call that rewrites a manifest without end is refused at a limit', () => {
  const command = 'echo a > requirements.txt\n'.repeat(2000);
  expect(() => addedBy(toolCallOf('Bash', { command }))).toThrow('Split it into smaller commands');
});
