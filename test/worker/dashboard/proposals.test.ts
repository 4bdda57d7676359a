import { expect, test } from 'vitest';
import { signedIn } from '../../support/visitor.ts';
import { health } from '../client.ts';
import { clockedFleet } from '../clocked.ts';
import { created, HOSTILE, nameSigners, RULE } from './seed.ts';

async function fleetWithSigners() {
  const fleet = await clockedFleet();
  await created(fleet.publish(await fleet.nextRelease()));
  const visitor = await signedIn(fleet);
  const textOf = async (path) => (await visitor.get(path)).text;
  expect(await textOf('/policy/signers')).toContain('The fleet has one signing key');
  return { fleet, textOf, ...(await nameSigners(fleet)) };
}

test('a waiting proposal needs attention, goes to the webhook once, and shows who may still sign', async () => {
  const { fleet, textOf, propose, approveAs } = await fleetWithSigners();
  const release = await fleet.nextRelease({
    provenance: { message: 'Freeze migrations\n\nSee the ticket.', git: { commit: 'a'.repeat(40), clean: false } },
    package: { version: '9.0.0', sha256: 'b'.repeat(64), bytes: 1 },
  });
  release.stable = { ...release.stable, rules: [RULE] };
  const proposal = await propose(release);
  await propose(release);
  const { id } = proposal;

  expect(await textOf('/')).toContain('1 proposal waiting for signers');
  const announced = (await fleet.events('proposal.waiting')).filter(({ data }) => data.kind === 'release');
  expect(announced).toMatchObject([{ data: { id, serial: 2, missing: 1, provenance: release.provenance } }]);
  expect(announced[0].text).toMatch(
    RegExp(`needs 1 more approval.*"Freeze migrations".*holdgate policy approve ${id}`),
  );
  expect(await textOf('/policy/proposals?state=waiting')).toMatch(/Release 2“Freeze migrations”.*Waiting for 1 more/);
  const page = await textOf(`/policy/proposals/${id}`);
  expect(page).toMatch(RegExp(`holdgate policy approve ${id}.*Runs on every device.*9\\.0\\.0.*Addedfrozen`));
  expect(page).toMatch(/Signed byAna.*May still signBo, Cy.*Stated by the publisher.*Uncommitted changes/);

  await approveAs('Cy', proposal);
  expect(await textOf('/')).not.toContain('waiting for signers');
  expect(await textOf(`/policy/proposals/${id}`)).not.toMatch(/May still sign|policy approve/);
  expect(await textOf('/policy/releases/2')).toContain('Signed byAna, CyNeeded2 of 3');
  expect(await textOf('/policy/releases/1')).toContain("Signed byThe fleet's key");
});

test('a proposal that was overtaken needs no attention, and one that is published at once is not announced', async () => {
  const { fleet, textOf, propose, approveAs } = await fleetWithSigners();
  await fleet.enrol();
  const [first, second] = [
    await propose(await fleet.nextRelease({ provenance: { message: HOSTILE } })),
    await propose(await fleet.nextRelease()),
  ];
  expect(await textOf('/')).toContain('2 proposals waiting');
  await approveAs('Bo', second);
  expect(await textOf('/')).not.toContain('waiting for signers');
  expect(await textOf(`/policy/proposals/${first.id}`)).toMatch(/Stale.*must be proposed again/);

  const alone = await clockedFleet();
  await nameSigners(alone, 1);
  expect(await alone.events('proposal.waiting')).toEqual([]);
});

test('the signers are listed with the devices that do not enforce them, and a change of them is spelt out', async () => {
  const { fleet, textOf } = await fleetWithSigners();
  await (await fleet.enrol()).call('PUT', '/device/health', health);
  await (await fleet.enrol()).call('PUT', '/device/health', { ...health, level: 2, signers: 1 });
  expect(await textOf('/policy/signers')).toMatch(/needs 2 of 3.*Ana.*Bo.*Cy.*1 device not enforcing these signers/);
  const [{ id }] = (await fleet.get('/proposals')).items;
  expect(await textOf(`/policy/proposals/${id}`)).toMatch(/AddedAna .*2 of 3, in place of the fleet's key/);
});
