import { expect, test } from 'vitest';
import { useFleet, useMachine } from '../../../support/fixtures.ts';
import { useOps } from '../../../support/ops.ts';

const rule = (id, more = {}) => ({ id, action: 'deny', reason: `No ${id}.`, match: { run: id }, ...more });

test('sessions and subagents get the text and the rules in force, own rules first', async () => {
  const policy = { contact: '#platform', packs: ['safety'], rules: [rule('ftp'), rule('trial', { mode: 'observe' })] };
  const box = useOps({ session_context: { text: 'We ship on Tuesdays.' }, delegation: {} }, { policy });
  const [lead, subagent] = [await box.send('SessionStart.startup'), await box.send('SubagentStart.background')];
  for (const { context } of [lead, subagent]) {
    expect(context).toMatch(/^We ship on Tuesdays\.[\s\S]*- ftp \(refused\): No ftp\.\n- safety\/[\s\S]*#platform$/);
    expect(context).not.toContain('trial');
  }
  expect([lead, subagent].map(({ context }) => context.includes('lead agent'))).toEqual([true, false]);
  box.use({ session_context: {} }, { rules: Array.from({ length: 500 }, (_, index) => rule(`r${index}`)) });
  expect((await box.send('SessionStart.startup')).context).toMatch(/^[\s\S]{2900,3100}\n- and \d+ more$/);
});

test('the user is told of a new release once, in a line, and only what should go up does', async () => {
  const fleet = await useFleet();
  const machine = useMachine();
  const ops = { session_context: {}, journal: { upload: false }, exit_hold: {} };
  const publish = (rules) =>
    fleet.publish(JSON.stringify({ version: 1, mode: 'enforce', contact: '#platform', ops, rules }));
  const notice = async () => (await machine.send('SessionStart', { source: 'startup' })).answer.systemMessage;
  await publish([rule('ftp')]);
  await fleet.enrol(machine);
  expect(await notice()).toContain('release 1');
  await publish([rule('telnet')]);
  await machine.send('SubagentStop', {
    agent_id: 'a',
    agent_type: 'scout',
    last_assistant_message: 'The cache is stale.',
  });
  await machine.must(['note', '- a list', 'of things', '--session', machine.session]);
  await machine.must(['sync']);
  expect([await notice(), await notice()]).toEqual([
    'Holdgate: policy release 2 is in force: rule telnet added, rule ftp removed. Contact: #platform',
    undefined,
  ]);
  expect(await fleet.records('kind=note')).toMatchObject([{ text: '- a list of things', session: machine.session }]);
  expect(await fleet.records('kind=journal')).toEqual([]);
  expect(await machine.must(['journal', 'CACHE'])).toContain('-- scout (task not known)\n\nThe cache is stale.');
});
