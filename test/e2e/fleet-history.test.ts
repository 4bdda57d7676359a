// From real hook calls to `fleet history`, the session's timeline and an export.
import { expect, test } from 'vitest';
import { useFleet, useMachine } from '../support/fixtures.ts';
import { jsonLines } from '../support/machine.ts';
import { signedIn } from '../support/visitor.ts';
import { batchOf, send, toolCall } from '../worker/activity-batches.ts';
import { clientFor } from '../worker/client.ts';

test('an admin finds the sessions that touched a path or a host, and exports their calls', async () => {
  const fleet = await useFleet();
  await fleet.publish(
    JSON.stringify({
      ...{ version: 1, mode: 'enforce', ops: { activity: {} } },
      rules: [{ id: 'frozen', action: 'deny', reason: 'No.', match: { write: ['migrations/**'] } }],
    }),
  );
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.enrol(device, '--team', 'red');
  const shell = (session_id, command) => device.call('Bash', { command }, { fields: { session_id } });
  await shell('first', 'cat migrations/001.sql');
  await shell('first', 'touch migrations/002.sql');
  await shell('second', 'curl https://api.example.com/v1');
  await device.must(['sync']);

  const history = (...flags) => fleet.admin.holdgate(['fleet', 'history', ...flags]);
  const { items, next } = JSON.parse((await history('--path', 'migrations/', '--since', '1h', '--json')).stdout);
  expect([items, next]).toMatchObject([
    [{ session: 'first', teams: ['red'], calls: 2, denied: 1, read: ['migrations/001.sql'], programs: [] }],
    null,
  ]);
  expect(await history('--host', 'example.com', '--calls')).toMatchObject({
    stdout: expect.stringMatching(/^TIME.*\n.* second +Bash +allowed +fetch api\.example\.com\n$/),
    stderr: '',
  });
  expect((await history('--path', '')).stderr).toMatch('--path is empty');
  const oneDayTwice = ['history', '--since', '2026-03-03', '--until', '2026-03-03'];
  const [whole, short, ...noTime] = await Promise.all([
    history('--path', `${device.project}/migrations`),
    history('--path', '001.sql', '--session', 'fir'),
    fleet.admin.holdgate(['fleet', ...oneDayTwice]),
    device.holdgate(oneDayTwice),
  ]);
  expect(whole.stderr).toMatch("outside a session's repository and home");
  expect(short.stdout).toMatch(/--path '\*\*\/001\.sql'.*the whole id/s);
  for (const refused of noTime)
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching('not included') });

  const { all } = await (await signedIn(fleet)).get(`/board/session?device=${items[0].device}&session=first`);
  expect(all(/<li (.*?)<\/li>/gs)).toEqual([
    expect.stringMatching(/001\.sql/),
    expect.stringMatching(/Denied.*frozen/s),
  ]);

  const exported = () => fleet.admin.must(['fleet', 'export', '--activity', '--cursor-file', 'calls.cursor']);
  expect(jsonLines(await exported())).toHaveLength(3);
  const busy = await clientFor(fleet).enrol();
  for (let n = 0; n < 31; n++) await send(busy, batchOf(toolCall(Date.now(), { session: `busy-${n}` })));
  expect(jsonLines(await exported())).toHaveLength(31);
  expect((await fleet.admin.holdgate(['fleet', 'export', '--cursor-file', 'calls.cursor'])).stderr).toMatch(
    'of their own',
  );

  const cut = await history('--device', busy.id, '--limit', '5');
  const [, cursor] = cut.stderr.match(/cut short.*--cursor (\S+),/s);
  const rest = await history('--device', busy.id, '--cursor', cursor);
  expect([new Set((cut.stdout + rest.stdout).match(/busy-\d+/g)).size, rest.stderr]).toEqual([31, '']);
});
