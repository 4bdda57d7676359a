// What a form does when it is sent again, and where the browser goes afterwards.
import { expect, test } from 'vitest';
import { policy } from '../../schema/release-fixture.ts';
import { signedIn } from '../../support/visitor.ts';
import { reject } from '../client.ts';
import { clockedFleet } from '../clocked.ts';
import { askException, RULE } from './seed.ts';

async function openDashboard() {
  const api = await clockedFleet();
  await api.publish(await api.nextRelease({ stable: { ...policy, rules: [RULE] } }));
  return { api, visitor: await signedIn(api) };
}

const codeIn = (page) => page.text.match(/holdgate join (\S+)/)[1];

test('a repeat shows the same invite, and a form that is opened again makes another', async () => {
  const { api, visitor } = await openDashboard();
  const openForm = async () => (await visitor.get('/devices/invites')).all(/name="form_id" value="(\w+)"/g)[0];
  const send = async (form_id, uses = '1') =>
    codeIn(await visitor.post('/devices/invites/new', { form_id, uses, lifetime: '60' }));
  const id = await openForm();
  const first = await send(id);
  expect(await send(id)).toBe(first);
  expect(await send(id, '2')).not.toBe(first);
  expect(await send(await openForm())).not.toBe(first);
  expect((await api.get('/invites')).items).toHaveLength(3);
});

test('Refuse after Grant on the same form is told of the grant', async () => {
  const { api, visitor } = await openDashboard();
  const { id } = await askException(await api.enrol());
  await visitor.post(`/exceptions/${id}/grant`, { form_id: 'a' });
  const answer = await visitor.post(`/exceptions/${id}/refuse`, { form_id: 'a' });
  expect([answer.status, answer.text]).toEqual([409, expect.stringContaining('is granted')]);
});

test('the link up keeps the filters of the list that led here', async () => {
  const { api, visitor } = await openDashboard();
  const device = await api.enrol();
  const one = reject();
  await device.push([one]);
  const upFrom = async (referer) =>
    (await visitor.get(`/rejects/${device.id}/${one.id}`, { headers: { referer } })).all(/"parent" href="(.*?)"/g);
  expect(await upFrom(`${api.url}/rejects?q=a&period=7d`)).toEqual(['/rejects?q=a&period=7d']);
  expect(await upFrom(`${api.url}/board?q=a`)).toEqual(['/rejects']);
});

test('what a mail program adds to a link is dropped, and a mistyped filter is named', async () => {
  const { visitor } = await openDashboard();
  for (const path of ['/', '/rejects', '/devices', '/policy/releases/1']) {
    const page = await visitor.get(`${path}?utm_source=chat&utm_source=mail&fbclid=1`);
    expect([page.status, /utm_|class="notice/.test(page.html)], path).toEqual([200, false]);
  }
  expect((await visitor.get('/rejects?rul=a')).text).toContain('no filter "rul"');
});

test('an approver sees what each request covers, as text', async () => {
  const { api, visitor } = await openDashboard();
  const device = await api.enrol();
  const only = [{ kind: 'command', text: 'deploy <b>now</b>', key: 'a'.repeat(64) }];
  await device.call('POST', '/device/exceptions/narrow', { rule: RULE.id, reason: 'Please', only });
  await askException(device);
  const { text, html } = await visitor.get('/exceptions');
  expect(text).toMatch(/Only for running\s+deploy/);
  expect(text).toContain('The whole rule');
  expect(html).toContain('deploy &lt;b&gt;now');
});
