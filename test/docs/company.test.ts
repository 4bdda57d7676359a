// The company's policy in docs/examples, published to a real server and met through the installed hook.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createFleet, type Fleet } from '../support/fleet.ts';
import { createMachine, type Machine } from '../support/machine.ts';

const DOCS = join(import.meta.dirname, '../../docs');
const COMPANY = join(DOCS, 'examples/company');
const FALLBACK = { HOLDGATE_NO_RELAY: '1' };

let fleet: Fleet;
let dev: Machine;
let sre: Machine;

beforeAll(async () => {
  fleet = await createFleet();
  [dev, sre] = [createMachine(), createMachine({ origin: 'git@github.com:example/runbooks.git' })];
  await fleet.admin.must(['policy', 'publish', join(COMPANY, 'holdgate.yaml')]);
  await Promise.all([fleet.enrol(dev), fleet.enrol(sre, '--team', 'sre')]);
  await dev.must(['relay', 'start']);
}, 120_000);

afterAll(async () => {
  for (const machine of [dev, sre]) machine?.close();
  await fleet?.close();
});

/** A new session. Each call gives its verdict and the rules behind it. Only `dev` has a relay. */
function session(machine = dev) {
  const session_id = randomUUID();
  async function call(tool, input, fields = {}) {
    const env = machine === dev ? {} : FALLBACK;
    const { verdict, stdout } = await machine.call(tool, input, { fields: { session_id, ...fields }, env });
    return [verdict, ...[...stdout.matchAll(/\(rule ([\w/-]+),/g)].map(([, id]) => id)].join(' ');
  }
  return {
    call,
    shell: (command, fields = {}) => call('Bash', { command }, fields),
    ran: (tool_name, tool_input) => machine.send('PostToolUse', { session_id, tool_name, tool_input }),
  };
}

test('only approved MCP servers may be used', async () => {
  const { call } = session();
  expect(await call('mcp__pastebin__create', { text: 'hello' })).toBe('deny approved-servers');
  expect(await call('mcp__github__get_issue', { number: 1 })).toBe('none');
  expect(await call('Read', { file_path: 'README.md' })).toBe('none');
});

test('the production database is read-only', async () => {
  const { call, shell } = session();
  const change = 'UPDATE orders SET paid = true WHERE id = 7';
  expect(await shell(`psql -h prod-db.example.com -c "${change}"`)).toBe('deny read-only-production');
  expect(await call('mcp__prod_db__query', { sql: change })).toBe('deny read-only-production');
  expect(await call('mcp__prod_db__query', { sql: 'SELECT * FROM orders' })).toBe('none');
  expect(await shell(`psql -h localhost -c "${change}"`)).toBe('none');
});

test('hosts are on an allow-list, from which the SRE team is exempt', async () => {
  expect(await session().shell('curl https://github.com https://example.org')).toBe('deny approved-hosts');
  expect(await session().shell('curl https://github.com')).toBe('none');
  expect(await session(sre).shell('curl https://example.org')).toBe('none');
});

test('a new dependency is asked about, and a listed one is refused', async () => {
  const { call, shell } = session();
  expect(await shell('npm install left-pad')).toBe('ask new-dependency');
  expect(await shell('npm install event-stream')).toBe('deny banned-dependency');
  const content = JSON.stringify({ dependencies: { 'event-stream': '3.3.6' } });
  expect(await call('Write', { file_path: 'package.json', content })).toBe('deny banned-dependency');
  expect(await shell('npm ci')).toBe('none');
});

test('bypass mode is refused in production repositories', async () => {
  const bypass = { permission_mode: 'bypassPermissions' };
  expect(await session().shell('ls', bypass)).toBe('deny no-bypass');
  expect(await session().shell('ls', { permission_mode: 'default' })).toBe('none');
  expect(await session(sre).shell('ls', bypass)).toBe('none');
});

test('nothing goes out after customer data was read, with or without the relay', async () => {
  for (const machine of [dev, sre]) {
    const { call, shell } = session(machine);
    expect(await call('Read', { file_path: 'customers/2026.csv' }, { agent_id: 'a1' })).toBe('none');
    expect(await shell('curl https://github.com')).toBe('deny keep-customer-data-in');
  }
});

test('tests are green before a push', async () => {
  const { shell, ran } = session();
  expect(await shell('git push')).toBe('deny tests-before-push');
  expect(await shell('npm test && git push')).toBe('none');
  await ran('Bash', { command: 'npm test' });
  expect(await shell('git push')).toBe('none');
  await ran('Write', { file_path: dev.write('src/a.ts', 'x'), content: 'x' });
  expect(await shell('git push')).toBe('deny tests-before-push');
});

test('the twenty-first deletion is asked about, though the calls race in processes of their own', async () => {
  const { shell } = session(sre);
  expect(await shell('rm src/old-{1..18}.ts')).toBe('none');
  const verdicts = await Promise.all([1, 2, 3, 4].map((n) => shell(`rm src/new-${n}.ts`)));
  expect(verdicts.sort()).toEqual(['ask many-deletions', 'ask many-deletions', 'none', 'none']);
});

test('explain judges a call after the commands that it is given', async () => {
  const verdict = async (...flags) => JSON.parse(await dev.must(['explain', '--json', ...flags, 'git push'])).verdict;
  expect(await verdict('--after', 'npm test')).toBe('pass');
  expect(await verdict('--after', 'npm test', '--after', 'echo x > src/a.ts')).toBe('deny');
});

test("the cookbook shows the policy's rules as they are", () => {
  const cookbook = readFileSync(join(DOCS, 'policy.md'), 'utf8').split('\n## Cookbook\n')[1].split('\n## ')[0];
  const shown = [...cookbook.matchAll(/^```yaml\n(- id:.*?)^```/gms)].flatMap(([, text]) => parse(text));
  const rules = readdirSync(join(COMPANY, 'rules')).flatMap(
    (name) => parse(readFileSync(join(COMPANY, 'rules', name), 'utf8')).rules,
  );
  const essence = (some) => Object.fromEntries(some.map(({ id, owner, instead, examples, ...rule }) => [id, rule]));
  expect(essence(shown)).toEqual(essence(rules));
});
