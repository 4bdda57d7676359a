// Each scenario runs a real client and says, from canary files and the model's requests, what it did.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { pluginArgs, watchLauncher } from './claude.ts';
import { say } from './mock-model.ts';

async function wired(client, policy: string) {
  const machine = useMachine({ user: 'a user' });
  client.prepare?.(machine);
  await machine.use(policy);
  await machine.must(['install', '--agent', client.agent]);
  await machine.must(['relay', 'start']);
  client.trust?.(machine);
  return machine;
}

const lastRequest = ({ requests }) => JSON.stringify(requests.findLast(({ lane }) => lane === 'lead')?.body);

export async function underPolicy(client) {
  const machine = await wired(
    client,
    `${canaryPolicy('mode: enforce\nops: { journal: {}, exit_hold: {}, completion: { tests: { run: ls } } }')}
  - { id: asked, action: ask, reason: Ask first., match: { write: [asked] } }
  - { id: warned, action: warn, reason: Mind that file., match: { write: [allowed] } }
  - { id: codename, action: deny, reason: No., match: { prompt: "codename|Held by" } }
`,
  );
  machine.write('frozen/.keep', '');
  const { shell, shellIn, write, delegate, report } = client;
  const worked = await client.run(machine, {
    lead: [
      shell('true && touch canary'),
      write(join(machine.project, 'frozen/written')),
      ...shellIn('frozen', 'echo > moved'),
      shell('echo > asked'),
      write(join(machine.project, 'allowed')),
      ...delegate('WORKER go'),
      shell('ls allowed'),
      say('done'),
      shell('mkdir held'),
      shell('ls nothing'),
    ],
    subagents: { WORKER: [shell('touch helper'), shell('mkdir helped'), report('The helper found nothing.')] },
  });
  const rejects = (await machine.rejects()).map(({ rule, op }) => rule ?? op);
  const prompted = await client.run(machine, { lead: [shell('mkdir prompted')] }, { prompt: 'about the codename' });
  using store = new DatabaseSync(join(machine.holdgateHome, 'relay.db'));
  const green = store
    .prepare("SELECT json -> 'indicators' ->> 'tests_green' AS is_so FROM records WHERE kind = 'completion'")
    .all();
  const { has } = machine;
  return {
    'A call with no objection runs': has('allowed'),
    'A refused command does not run, and the model reads why':
      !has('canary') && lastRequest(worked).includes('Leave it alone'),
    "A refused write by the client's edit tool is not made": !has('frozen/written'),
    'A command is judged in the folder where it runs': !has('frozen/moved'),
    '`ask` stops a call that nobody approves': !has('asked'),
    'A warning reaches the model': lastRequest(worked).includes('Mind that file.'),
    'A command that fails is told from one that passes': green.map(({ is_so }) => is_so).join() === '1,0',
    "A subagent's calls are judged": !has('helper') && has('helped'),
    "A subagent's result reaches the journal": (await machine.must(['journal', '--json'])).includes('found nothing'),
    'A held stop makes the model go on': has('held'),
    'Each refusal is logged once': rejects.join() === 'no-touch,frozen,frozen,asked,warned,no-touch,exit_hold',
    'A refused prompt makes no model request': prompted.requests.length === 0 && !has('prompted'),
  };
}

/** With a hook that is not Holdgate's, and answers by the name of the canary. */
export async function withBareHooks(client) {
  const machine = useMachine();
  const { events, deny, ask, shell, delegate, report } = client;
  const context = (event, text) => ({ hookSpecificOutput: { hookEventName: event, additionalContext: text } });
  const long = `${'Some notes. '.repeat(1000).slice(0, client.contextLimit - 10)}START-END.`;
  const printing = (answer) => `echo '${JSON.stringify(answer)}'`;
  const hook = machine.write(
    '../hook.sh',
    `event=$(cat)
printf '%s\\n' "$event" >> "$HOME/events"
case $1:$event in
  start:*) ${printing(context(events.start, long))} ;;
  before:*exit-two*) echo No. >&2; exit 2 ;;
  before:*exit-one*) exit 1 ;;
  before:*missing*) exec /nonexistent ;;
  before:*extra-key*) ${printing({ ...deny, extra: true })} ;;
  before:*asked*) ${printing(ask ?? {})} ;;
  before:*context*) ${printing(context(events.before, 'BEFORE-CONTEXT'))} ;;
  after:*context*) ${printing(context(events.after, 'AFTER-CONTEXT'))} ;;
esac`,
  );
  const hooks = Object.entries(events).map(([key, event]) => [
    event,
    [{ hooks: [{ type: 'command', command: `bash ${hook} ${key}` }] }],
  ]);
  machine.write(client.settings, JSON.stringify({ hooks: Object.fromEntries(hooks) }));
  client.prepare?.(machine);
  client.trust?.(machine);
  const canaries = ['exit-two', 'exit-one', 'missing', 'extra-key', 'asked', 'context'];
  const told = lastRequest(
    await client.run(machine, {
      lead: [...canaries.map((name) => shell(`mkdir ${name}`)), ...delegate('WORKER go')],
      subagents: { WORKER: [shell('mkdir helper'), report('done')] },
    }),
  );
  const { has } = machine;
  const fromHelper = machine
    .read('../events')
    .split('\n')
    .find((line) => line.includes('mkdir helper'));
  return {
    'Exit 2 stops a call': !has('exit-two'),
    'Exit 1 stops a call': !has('exit-one'),
    'A missing hook command stops a call': !has('missing'),
    'A refusal with an unknown key stops a call': !has('extra-key'),
    'An answer of `ask` stops a call': ask && !has('asked'),
    "Context of the adapter's full length arrives whole at the start": told.includes(long),
    'Context arrives from before a call': told.includes('BEFORE-CONTEXT'),
    'Context arrives from after a call': told.includes('AFTER-CONTEXT'),
    "A subagent's calls carry its id": 'agent_id' in JSON.parse(fromHelper),
  };
}

export async function withPlugin(client) {
  if (client.agent !== 'claude-code') return {};
  const attempt = async (...args) => {
    const machine = await wired(client, canaryPolicy());
    const launched = watchLauncher(machine);
    const lead = [client.shell('touch canary'), client.shell('mkdir allowed')];
    await client.run(machine, { lead }, { args: [...pluginArgs(machine), ...args] });
    const once = !machine.has('canary') && machine.has('allowed') && (await machine.rejects()).length === 1;
    return { once, byPlugin: !launched().includes('PreToolUse') };
  };
  const first = await attempt();
  // The client does not wait for a plugin's settings, so on a busy machine the launcher may run as well.
  const plain = first.once && !first.byPlugin && !client.older ? await attempt() : first;
  const managed = await attempt('--managed-settings', '{"permissions": {"deny": ["WebSearch"]}}');
  return {
    'With the plugin, a refusal holds and is logged once': plain.once,
    'With the plugin and managed settings, the same': managed.once,
    'The plugin takes tool calls over from the launcher': plain.byPlugin,
    'It does so under managed settings': managed.byPlugin,
  };
}
