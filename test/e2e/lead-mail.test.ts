import { expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { generateKeyPair } from '../../schema/signing.ts';
import { useMachine } from '../support/fixtures.ts';
import { createFleet, withScope } from '../support/fleet.ts';

const policyWith = (leads, ops = { mail: {} }) =>
  JSON.stringify({ version: 1, mode: 'enforce', ops, teams: { web: { leads }, sre: {} } });

test("a lead with no admin's token mails their own team alone, until a release drops their key", async () => {
  const fleet = await createFleet();
  onTestFinished(fleet.close);
  const lead = useMachine();
  lead.env.HOLDGATE_NO_RELAY = '1';
  expect((await lead.holdgate(['mail', 'send', '--team', 'web', 'Hi'])).stderr).toContain('`holdgate mail key`');
  const { public_key } = JSON.parse(await lead.must(['mail', 'key', '--json']));
  await fleet.publish(policyWith({ Ana: public_key }));
  await fleet.enrol(lead, '--team', 'web');
  const send = (...flags) => lead.holdgate(['mail', 'send', ...flags, 'Main is frozen']);

  expect((await send('--team', 'sre')).stderr).toContain('as a lead of team sre');
  expect((await send('--fleet')).stderr).toContain("only to the lead's own team");
  expect(JSON.parse((await send('--team', 'web', '--json')).stdout)).toMatchObject({ rank: 'lead' });
  await lead.must(['sync']);
  const { additionalContext } = (await lead.shell('ls')).answer.hookSpecificOutput;
  expect(additionalContext).toMatch(/^Holdgate mail from Ana, a lead of team web .*\n> Main is frozen$/);
  expect((await fleet.get('/audit?action=mail.send')).items).toMatchObject([{ actor: { name: 'Ana (team lead)' } }]);

  const dropped = fleet.admin.write('next.yaml', withScope(policyWith({})));
  expect(await fleet.admin.must(['policy', 'diff', dropped])).toContain(`- lead Ana (team web): ${public_key}`);
  await fleet.publish(policyWith({}));
  expect((await send('--team', 'web')).stderr).toContain('as a lead of team web');
  await lead.must(['sync']);
  expect(await lead.must(['mail', 'list'])).toContain('No mail.');
});

test('leads whom no agent would hear, who share a key, or who are outside a team are refused', async () => {
  const { public_key } = await generateKeyPair();
  expect(() => compilePolicy(policyWith({ Ana: public_key }, {}), 'p')).toThrow('Add "mail: {}"');
  expect(() => compilePolicy(policyWith({ Ana: public_key, Bo: public_key }), 'p')).toThrow('their own key');
  expect(() => compilePolicy(`{version: 1, mode: enforce, leads: {Ana: "${public_key}"}}`, 'p')).toThrow('leads');
});
