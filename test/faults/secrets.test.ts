// Secrets are planted in all that an agent can send. None may be found on the device's disk or in the Worker's database.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../relay/agents/index.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { createLog } from '../../relay/host/log.ts';
import { OPS } from '../../relay/ops/index.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { Ops } from '../../schema/ops.ts';
import { useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { BODY, CORE, SPELT } from '../support/spelt-secrets.ts';
import { IS_LONG } from './chaos.ts';

const RECORDED = join(import.meta.dirname, '../fixtures/events');
const NO_RELAY = { env: { HOLDGATE_NO_RELAY: '1' } };

const SECRETS = [
  `ghp_${BODY}`,
  `sk-ant-api03-${BODY}`,
  `xoxb-${BODY}`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${BODY}`,
  `AWS_SECRET_ACCESS_KEY=${BODY}`,
  `--password ${BODY}`,
  `Authorization: Bearer ${BODY}`,
  `postgres://app:${BODY}@db/app`,
  `ACME-${BODY}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${BODY}\n-----END RSA PRIVATE KEY-----`,
];
/** The last two put a secret across the places where evidence and journal entries are cut. */
const TEXTS = [
  ...(IS_LONG ? SECRETS : []),
  SECRETS.join(' '),
  SPELT.map(([text]) => text).join('\n'),
  ...[180, 2970].map((length) => `${'x'.repeat(length)} ${SECRETS[0]}`),
];

const PATH_CORE = 'Pk7vB2';
const SECRET_PATH = `ghp_${PATH_CORE}${BODY.slice(CORE.length)}/ACME-${PATH_CORE}.txt`;

/** Fields that hold free text, wherever they are in a payload. */
const FREE_TEXT =
  /^(prompt|prompt_response|tool_response|llmContent|returnDisplay|description|content|text|stdout|stderr|error|plan|subject|activeForm|message|\w+_(string|summary|subject|description|message|instructions))$/;

const policy = (more = {}) =>
  JSON.stringify({
    version: 1,
    mode: 'enforce',
    packs: ['safety', 'secrets'],
    privacy: { redact: ['ACME-\\w+'] },
    rules: [
      { id: 'no-touch', action: 'deny', reason: 'No.', match: { run: ['touch', 'deploy'] } },
      { id: 'paths', action: 'warn', reason: 'Noted.', match: { read: '**/*.txt' } },
      { id: 'prompts', action: 'warn', reason: 'Noted.', match: { prompt: '.' } },
    ],
    ops: Object.fromEntries(Object.keys(Ops.entries).map((name) => [name, {}])),
    ...more,
  });

async function enrolled(text: string, options = {}) {
  const [fleet, laptop] = [await useFleet('workerd'), useMachine(options)];
  await fleet.publish(text);
  await fleet.enrol(laptop);
  return { fleet, laptop };
}

/** Every recorded payload, with each text in turn in its free text and commands, and then calls that name a path. */
async function sendEverything(laptop, texts: string[], path: string) {
  const home = homeAt(laptop.holdgateHome);
  const store = new StoreHandle(home, 5000);
  const installation = { node: process.execPath, cli: join(DIST, 'holdgate.js') };
  const handler = new HookHandler({ home, store, installation, ops: OPS, now: Date.now, log: createLog(home.log) });
  const send = (payload: string, agent = 'claude-code') =>
    handler.handle({
      ...{
        adapter: AGENTS.get(agent.replace('-camel', '')),
        wiredFor: 'PreToolUse',
        callId: crypto.randomUUID(),
        cwd: laptop.project,
      },
      env: { ...laptop.env, CLAUDE_PROJECT_DIR: laptop.project },
      payload: Buffer.from(payload),
    });
  for (const [round, text] of texts.entries()) {
    const plant = (key, value) => {
      if (key === 'session_id') return `s${round}`;
      if (typeof value !== 'string') return value;
      if (key === 'command' && value.startsWith('*** Begin Patch')) return value.replace('hello.txt', path);
      if (key === 'command') return `touch -d '${text}' a`;
      return FREE_TEXT.test(key) ? `${value}\n1. Gotcha: use ${text}` : value.replace('/home/dev', laptop.home);
    };
    // Twice, since some ops keep a thing only after a later event.
    for (const agent of [...readdirSync(RECORDED), ...readdirSync(RECORDED)]) {
      for (const name of readdirSync(join(RECORDED, agent)).filter((file) => file.endsWith('.json'))) {
        await send(JSON.stringify(JSON.parse(readFileSync(join(RECORDED, agent, name), 'utf8'), plant)), agent);
      }
    }
    for (const command of [`echo '${text}' (`, `git commit -m '${text}'`, `npm test -- '${text}'`]) {
      for (const event of ['PreToolUse', 'PostToolUse']) {
        await send(laptop.payload(event, { tool_name: 'Bash', tool_input: { command } }));
      }
    }
    await send(`not JSON ${text}`);
  }
  const file_path = laptop.write(path);
  for (const [tool_name, tool_input] of [
    ['Read', { file_path }],
    ['Write', { file_path, content: '' }],
    ['Grep', { pattern: path, path: file_path, glob: path }],
    ['Bash', { command: `cat ${path}; rm ${path}` }],
    ['mcp__db__set', { name: 'API_TOKEN', value: BODY, auth: BODY, password: `two ${BODY}`, [path]: true }],
  ]) {
    for (const event of ['PreToolUse', 'PostToolUse']) await send(laptop.payload(event, { tool_name, tool_input }));
  }
  for (const event of ['PreCompact', 'Stop', 'SessionEnd']) await send(laptop.payload(event));
  // One at a time, since evidence is only a command's first line. After a `>` a secret would be a file's name.
  for (const [text] of SPELT.filter(([text]) => !text.includes('>'))) {
    await send(laptop.payload('PreToolUse', { tool_name: 'Bash', tool_input: { command: `deploy ${text}` } }));
  }
  store.close();
}

const filesWith = (folder: string, text: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .flatMap((path) => {
      const bytes = readFileSync(path);
      const at = bytes.toString('latin1').toLowerCase().indexOf(text.toLowerCase());
      return at < 0 ? [] : [`${path}: ${bytes.toString('latin1', Math.max(0, at - 120), at + 20)}`];
    });

test('no secret reaches a log, the history, the journal or D1', async () => {
  const { fleet, laptop } = await enrolled(policy());
  await sendEverything(laptop, TEXTS, SECRET_PATH);
  const all = SECRETS.join(' ');
  for (const command of [['note'], ['marker', 'create'], ['task', 'start'], ['task', 'gotcha']]) {
    await laptop.must([...command, `Use ${all.slice(0, command[0] === 'note' ? undefined : 150)}`], NO_RELAY);
  }
  await laptop.must(['sync'], NO_RELAY);

  for (const kind of ['reject', 'journal', 'note']) {
    expect(JSON.stringify(await fleet.records(`kind=${kind}`)), kind).toContain('[redacted]');
  }
  // The bucket is compressed, so the activity is read through the server.
  const activity = await fleet.admin.must(['fleet', 'history', '--calls', '--all', '--json']);
  expect(activity).toContain('[redacted]/[redacted].txt');
  expect(activity).not.toMatch(new RegExp(`${CORE}|${PATH_CORE}`, 'i'));
  await fleet.stopServer();
  expect(filesWith(fleet.admin.root, '[redacted]')).not.toEqual([]);
  expect([...filesWith(laptop.root, CORE), ...filesWith(fleet.admin.root, CORE)]).toEqual([]);

  // A reservation and a copy for undo need their file's true path, so the store is read by its tables.
  const files = [laptop.root, fleet.admin.root].flatMap((root) => filesWith(root, PATH_CORE));
  expect(files.filter((found) => !/\/relay\.db|\/undo\/checkpoints\//.test(found))).toEqual([]);
  const store = new StoreHandle(homeAt(laptop.holdgateHome), 5000);
  const rows = JSON.stringify(
    ['history', 'records', 'markers'].map((table) => store.get().db.all(`SELECT * FROM ${table}`)),
  );
  store.close();
  expect(rows).toContain('[redacted]/[redacted].txt');
  expect(rows).not.toContain(PATH_CORE);
});

test("the resident relay's log and its count of failures keep no secret from an error's text", async () => {
  const laptop = useMachine();
  await laptop.enforce(policy());
  // A file stands where the journal's folder would be, so the error quotes the project's path.
  const project = dirname(laptop.write(`../ghp_${BODY}-ACME-${BODY}/.claude`));
  const stop = { cwd: project, agent_id: 'a', agent_type: 'x', last_assistant_message: SECRETS.join(' ') };
  await laptop.send('SubagentStop', stop, { env: { CLAUDE_PROJECT_DIR: project } });

  const status = await laptop.status();
  expect(status.relay.pid).toBeGreaterThan(0);
  expect(JSON.stringify(status)).toContain('[redacted]');
  const log = readFileSync(homeAt(laptop.holdgateHome).log, 'utf8');
  expect(log).toMatch(/journal failed: .*\[redacted\]/);
  expect(log + JSON.stringify(status)).not.toContain(CORE);
});

test("nothing goes up from a repository outside the fleet's scope", async () => {
  const scoped = policy({ scope: { repos: ['github.com/example/*'] } });
  const { fleet, laptop } = await enrolled(scoped, { origin: 'git@github.com:private/diary.git' });
  await sendEverything(laptop, ['Dear diary'], 'diary.txt');
  await laptop.must(['note', 'Dear diary'], NO_RELAY);

  const work = join(laptop.home, 'work');
  laptop.git('init', '-q', work);
  laptop.git('-C', work, 'remote', 'add', 'origin', 'https://github.com/example/shop');
  const atWork = { fields: { cwd: work }, env: { ...NO_RELAY.env, CLAUDE_PROJECT_DIR: work } };
  for (const command of [
    'cd ../project && touch diary',
    'touch ../project/diary',
    'touch --what=../project diary',
    'touch work',
  ]) {
    expect((await laptop.shell(command, atWork)).verdict).toBe('deny');
  }
  await laptop.must(['sync'], NO_RELAY);

  const arrived = (await fleet.records('')).filter(({ kind }) => kind !== 'counts');
  expect(new Set(arrived.map(({ repo }) => repo))).toEqual(new Set(['github.com/example/shop']));
  const { items: calls } = await fleet.get('/activity');
  expect(calls.map(({ withheld }) => withheld).sort()).toEqual([null, 'scope', 'scope', 'scope']);
  expect(JSON.stringify([arrived, calls])).not.toContain('diary');
});

test('with `evidence: false` a reject names its rule and nothing of the call', async () => {
  const { fleet, laptop } = await enrolled(policy({ privacy: { evidence: false } }));
  const { answer } = await laptop.shell('touch private-name', NO_RELAY);
  await laptop.must(['sync'], NO_RELAY);
  expect(answer.hookSpecificOutput.permissionDecisionReason).toContain('private-name');
  expect(await fleet.records('rule=no-touch')).toMatchObject([{ evidence: '' }]);
  expect(JSON.stringify(await fleet.records(''))).not.toContain('private-name');
});

test('a pattern that would match everywhere is refused', () => {
  expect(() => compilePolicy(policy({ privacy: { redact: ['\\d*'] } }), 'p')).toThrow('matches empty text');
});
