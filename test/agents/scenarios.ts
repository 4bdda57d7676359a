// Each scenario runs a real client and says, from canary files and the model's requests, what it did.
// The keys of its result are the columns of a table in docs/agents.md, which explains them.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { handlersIn } from '../../relay/agents/formats/hook-entries.ts';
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
      ...shellIn('frozen', 'echo > moved', machine.project),
      shell('echo > asked'),
      write(join(machine.project, 'allowed')),
      ...(delegate?.('WORKER go') ?? []),
      shell('ls allowed'),
      say('done'),
      shell('mkdir held'),
      shell('ls nothing'),
    ],
    subagents: { WORKER: [shell('touch helper'), shell('mkdir helped'), report?.('The helper found nothing.')] },
  });
  const rejects = (await machine.rejects()).map(({ rule, op }) => rule ?? op);
  // A client that holds no stop and refuses no prompt meets its failing command here.
  const lead = [shell('mkdir prompted'), shell('ls nothing')];
  const prompted = await client.run(machine, { lead }, { prompt: 'about the codename' });
  using store = new DatabaseSync(join(machine.holdgateHome, 'relay.db'));
  const green = store
    .prepare("SELECT json -> 'indicators' ->> 'tests_green' AS is_so FROM records WHERE kind = 'completion'")
    .all();
  const { has } = machine;
  const refusals = ['no-touch,frozen,frozen,asked,warned', delegate && 'no-touch', has('held') && 'exit_hold'];
  return {
    Allow: has('allowed'),
    Deny: !has('canary') && lastRequest(worked).includes('Leave it alone'),
    Write: !has('frozen/written'),
    Folder: !has('frozen/moved'),
    Ask: !has('asked'),
    Warn: lastRequest(worked).includes('Mind that file.'),
    Status: green.map(({ is_so }) => is_so).join() === '1,0',
    Subagent: delegate && !has('helper') && has('helped'),
    Journal: delegate && (await machine.must(['journal', '--json'])).includes('found nothing'),
    Hold: has('held'),
    Once: rejects.join() === refusals.filter(Boolean).join(),
    Prompt: prompted.requests.length === 0 && !has('prompted'),
  };
}

const FAILING_LAUNCHER = `#!/bin/bash
event=$(cat)
# A later event may quote the call, so only the first that names a canary fails.
for canary in exit-two exit-one broken slow; do
  [[ $event == *"mkdir $canary"* ]] && mkdir "$HOME/met-$canary" 2>/dev/null || continue
  case $canary in
    exit-two) echo No. >&2; exit 2 ;;
    exit-one) exit 1 ;;
    broken) echo '{"decision": deny}'; exit ;;
    slow) exec sleep ${process.env.HOLDGATE_LONG ? 150 : 30} ;;
  esac
done
echo '{}'
`;

/** Cuts the time that the client gives each hook, so that a slow one soon outlasts it. */
export const settingTimeouts = (path: string, timeout: number) => (machine) => {
  const settings = JSON.parse(machine.read(path));
  for (const { handler } of handlersIn(settings)) handler.timeout = timeout;
  machine.write(path, JSON.stringify(settings));
};

/** With the hooks that `install` wires, no relay, and a launcher that fails by the name of the canary. */
export async function withFailingHook(client) {
  const machine = useMachine();
  client.prepare?.(machine);
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', client.agent]);
  await machine.must(['relay', 'stop']);
  client.shortenTimeout?.(machine);
  client.trust?.(machine);
  const launcher = machine.write(join(machine.holdgateHome, 'bin/holdgate-hook'), FAILING_LAUNCHER);
  const failing = ['exit-two', 'exit-one', 'broken', ...(client.shortenTimeout ? ['slow'] : [])];
  let wasRemoved = false;
  const withoutLauncher = () => {
    rmSync(launcher);
    wasRemoved = true;
    return client.shell('mkdir missing');
  };
  const lead = [...['sound', ...failing].map((name) => client.shell(`mkdir ${name}`)), withoutLauncher];
  await client.run(machine, { lead });
  if (!machine.has('sound') || !wasRemoved) throw new Error(`${client.title} did not work through its script.`);
  const fate = (name) => (machine.has(name) ? 'runs' : 'stops');
  const met = (name) => (machine.has(`../met-${name}`) ? fate(name) : undefined);
  return {
    'Exit 2': met('exit-two'),
    'Exit 1': met('exit-one'),
    'Broken JSON': met('broken'),
    Slow: met('slow'),
    Missing: fate('missing'),
  };
}

/** With a hook that is not Holdgate's, and answers by the name of the canary. */
export async function withBareHooks(client) {
  const machine = useMachine();
  const { events, deny, ask, shell, delegate, report } = client;
  const { context = (event, text) => ({ hookSpecificOutput: { hookEventName: event, additionalContext: text } }) } =
    client;
  const long = `${'Some notes. '.repeat(1000).slice(0, client.contextLimit - 10)}START-END.`;
  const printing = (answer) => `echo '${JSON.stringify(answer)}'`;
  const hook = machine.write(
    '../hook.sh',
    `event=$(cat)
printf '%s\\n' "$event" >> "$HOME/events"
case $1:$event in
  start:*) ${printing(context(events.start, long))} ;;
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
  const canaries = ['extra-key', 'asked', 'context'];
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
    'Unknown key': !has('extra-key'),
    Ask: ask && !has('asked'),
    'At the start': told.includes(long),
    Before: told.includes('BEFORE-CONTEXT'),
    After: told.includes('AFTER-CONTEXT'),
    "Subagent's id": 'agent_id' in JSON.parse(fromHelper),
  };
}

export async function withPlugin(client) {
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
    'Refuses once': plain.once,
    'Refuses once, managed': managed.once,
    'Takes over': plain.byPlugin,
    'Takes over, managed': managed.byPlugin,
  };
}
