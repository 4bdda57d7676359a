// `npm start`: the main job on real parts, with no account and no network. Commands are judged, never run.
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs, styleText } from 'node:util';
import { shellQuote } from '../../relay/base/shell-quote.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine, DIST } from '../support/machine.ts';
import { createDemoFleet } from './fleet.ts';

const CALLS = [
  ['Bash', { command: 'npm test' }],
  ['Bash', { command: 'git commit -m "Never git reset --hard here"' }],
  ['Bash', { command: 'git fetch && git reset --hard origin/main' }],
  ['Bash', { command: 'kubectl --context prod-eu get pods' }],
  ['Bash', { command: 'kubectl apply -f web.yaml --context=prod-eu' }],
  ['Edit', { file_path: 'migrations/001.sql', old_string: 'int', new_string: 'bigint' }],
  ['Bash', { command: 'cd migrations && sed -i s/int/bigint/ 001.sql' }],
];

const { values: flags } = parseArgs({ options: { once: { type: 'boolean' } } });
const heading = (text: string) => console.log(`\n${styleText('bold', text)}`);
const show = (text: string) => console.log(text.trimEnd().replace(/^/gm, '   '));

async function mainJob(fleet, laptop) {
  heading('1. An admin signs a policy and publishes it to the Worker (workerd with D1)');
  const published = await fleet.publish(readFileSync(join(import.meta.dirname, 'policy.yaml'), 'utf8'));
  // A first release's diff lists every rule, which would fill the screen.
  show(published.slice(published.indexOf('Published release')));

  heading('2. A laptop joins, in a scratch home');
  show(await fleet.enrol(laptop));
  await laptop.must(['relay', 'start']);

  heading("3. The Worker is stopped, and the laptop's installed hook is asked about some calls");
  await fleet.stopServer();
  let lastReason = '';
  for (const [tool, input] of CALLS) {
    const { verdict, answer } = await laptop.call(tool, input);
    const label = verdict === 'none' ? styleText('green', 'pass') : styleText('red', verdict);
    show(`${label}  ${tool}  ${input.command ?? input.file_path}`);
    lastReason = answer.hookSpecificOutput?.permissionDecisionReason ?? lastReason;
  }
  show(`\nThe agent reads:\n${styleText('dim', lastReason)}`);

  heading('4. The Worker is back: GET /api/v1/records?kind=reject');
  await fleet.startServer();
  await laptop.must(['sync']);
  for (const { ts, rule, evidence } of await fleet.records()) show(`${ts}  ${rule}  ${evidence}`);
}

async function undoing(laptop) {
  heading('5. The agent deletes the only copy of some notes, which no rule forbids, and undo brings them back');
  const plan = laptop.write('notes/drafts/plan.md', 'Refunds need an idempotency key.\n');
  const call = { tool_name: 'Bash', tool_input: { command: 'rm -rf notes/drafts' } };
  await laptop.send('PreToolUse', call);
  rmSync(dirname(plan), { recursive: true });
  await laptop.send('PostToolUse', { ...call, tool_response: {} });
  for (const action of ['show', 'restore']) show(`$ holdgate undo ${action}\n${await laptop.must(['undo', action])}`);
}

function invitation(fleet, laptop, token) {
  const holdgate = [process.execPath, join(DIST, 'holdgate.js')].map(shellQuote).join(' ');
  heading('Still serving. Ctrl-C stops it and removes the scratch homes.');
  show(`Put your own Claude Code under this policy, for one session and with your settings untouched:
  claude --settings ${shellQuote(laptop.settingsPath)}
See its rejects on the laptop, and at the Worker:
  HOME=${shellQuote(laptop.home)} ${holdgate} rejects
  curl -H 'Authorization: Bearer ${fleet.adminToken}' '${fleet.url}/api/v1/records?kind=reject'
Publish a policy of your own:
  HOME=${shellQuote(fleet.admin.home)} ${holdgate} policy publish FILE --replace`);
  heading('The dashboard. This link signs you in:');
  show(`${fleet.url}/sign-in#token=${token}`);
}

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort());
const fleet = await createFleet('workerd');
const laptop = createMachine();
const others = flags.once ? undefined : createDemoFleet(fleet);
// Miniflare ends the process on a signal, so what must not outlive the demo is cleared at exit.
process.on('exit', () => {
  for (const machine of [others, laptop, fleet.admin]) machine?.close();
});
try {
  laptop.write('migrations/001.sql', 'create table orders (id int);\n');
  await mainJob(fleet, laptop);
  await undoing(laptop);
  if (others) {
    heading(
      `6. ${others.laptops.length} more laptops join, and replay a day of work through their own hooks and relays`,
    );
    show('This takes about half a minute.');
    invitation(fleet, laptop, await others.populate([laptop]));
    await others.keepWorking(interruption.signal);
  }
} finally {
  laptop.close();
  await fleet.close();
}
