// Every page and every form, with every role, on every runtime.
import { beforeAll, describe, expect, test } from 'vitest';
import { hasRole, ROLES } from '../../../schema/access.ts';
import { decodeInviteCode } from '../../../schema/invite-code.ts';
import { FORMS, PAGES } from '../../../worker/dashboard/pages/index.ts';
import { RUNTIMES } from '../../support/servers.ts';
import { createVisitor, signedIn } from '../../support/visitor.ts';
import { freshServer, record, useFleet } from '../client.ts';
import { askException, created, HOSTILE, newToken, SHARING, seed, shareFinding, startRollout } from './seed.ts';

const ADMIN_PAGES = ['/tokens', '/sign-ins', '/devices/invites'];

const patternOf = ({ path }) => RegExp(`^${path.replace(/:\w+/g, '[^/?]+')}(\\?|$)`);
const pathOf = (all, address) => all.find((one) => patternOf(one).test(address))?.path;

/** Follows every link once, apart from those that differ only in the values of a filter. */
async function crawl(visitor) {
  const shapeOf = (address) => address.replace(/=[^&]*/g, '');
  const queue = ['/'];
  const seen = new Map();
  for (const address of queue) {
    if (seen.has(shapeOf(address))) continue;
    const page = await visitor.get(address);
    seen.set(shapeOf(address), { address, ...page });
    queue.push(...page.all(/<(?:a|div) [^>]*(?:href|data-live)="(\/[^"]*)"/g));
  }
  return [...seen.values()];
}

const pending = async (api) => askException(await api.enrol());

async function reported(api) {
  await (await api.enrol()).push([record('report', { reject: 'x', op: 'rules', evidence: '' })]);
  return (await api.get('/reports')).items[0];
}

const loggedIn = (api) => api.provider.logIn(api, api.provider.add('ada', ['admins']));

async function personsToken(api) {
  const { token, id } = await loggedIn(api);
  return created(api.call(token, 'POST', '/tokens', { name: id, role: 'viewer' }));
}

const personsInvite = async (api) =>
  created(api.call((await loggedIn(api)).token, 'POST', '/invites', { uses: 1, expires_in_seconds: 999 }));

/** For each form: who may send it, something to send it about, and the entry that it leaves in the audit log. */
const CASES = {
  '/devices/invites/new': { role: 'admin', logs: 'invite.create', fields: { team: 'blue', uses: '2', lifetime: '60' } },
  '/devices/invites/:id/keep': { role: 'admin', logs: 'invite.keep', about: personsInvite },
  '/devices/invites/:id/revoke': { role: 'admin', logs: 'invite.revoke', about: (api) => api.invite() },
  '/devices/:id/move': { role: 'admin', logs: 'device.move', about: (api) => api.enrol(), fields: { team: 'blue' } },
  '/devices/:id/revoke': { role: 'admin', logs: 'device.revoke', about: (api) => api.enrol() },
  '/policy/rollouts/:serial/advance': {
    role: 'admin',
    logs: 'rollout.advance',
    about: startRollout,
    fields: { from: 0 },
  },
  '/policy/rollouts/:serial/halt': {
    role: 'admin',
    logs: 'rollout.halt',
    about: startRollout,
    fields: { reason: HOSTILE },
  },
  '/exceptions/:id/grant': { role: 'approver', logs: 'exception.grant', about: pending },
  '/exceptions/:id/refuse': { role: 'approver', logs: 'exception.refuse', about: pending, fields: { note: 'No.' } },
  '/exceptions/:id/revoke': {
    role: 'approver',
    logs: 'exception.revoke',
    about: async (api) => created(api.admin('POST', `/exceptions/${(await pending(api)).id}/grant`, {})),
  },
  '/reports/:id/close': { role: 'approver', logs: 'report.close', about: reported, fields: { reply: HOSTILE } },
  '/board/findings/:id/take-down': {
    role: 'admin',
    logs: 'finding.take_down',
    about: async (api) => startRollout(api, SHARING).then(async () => shareFinding(await api.enrol())),
    fields: { note: HOSTILE },
  },
  '/tokens/new': { role: 'admin', logs: 'token.create', fields: { name: 'ci', role: 'admin', lifetime: 'never' } },
  '/tokens/:id/keep': { role: 'admin', logs: 'token.keep', about: personsToken },
  '/sign-ins/:id/end': { role: 'admin', logs: 'sign_in.end', about: loggedIn },
  '/tokens/:id/revoke': { role: 'admin', logs: 'token.revoke', about: (api) => newToken(api, 'viewer') },
};

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime, { sso: true });
  const visitors = {};

  beforeAll(async () => {
    await seed(api);
    await personsToken(api);
    await personsInvite(api);
    for (const role of ROLES) visitors[role] = await signedIn(api, (await newToken(api, role, { name: role })).token);
  });

  test.each(ROLES)('links lead a %s to all that the role may see and send, and to nothing else', async (role) => {
    const pages = await crawl(visitors[role]);
    expect(pages.filter(({ status }) => status !== 200).map(({ address }) => address)).toEqual([
      '/policy/releases/999',
    ]);

    const allowed = PAGES.map(({ path }) => path).filter((path) => role === 'admin' || !ADMIN_PAGES.includes(path));
    expect(new Set(pages.map(({ address }) => pathOf(PAGES, address)))).toEqual(new Set(allowed));

    const offered = pages
      .flatMap((page) => page.all(/action="([^"]*)"/g))
      .flatMap((action) => pathOf(FORMS, action) ?? []);
    expect(new Set(offered)).toEqual(new Set(Object.keys(CASES).filter((path) => hasRole(role, CASES[path].role))));

    for (const { address, html, headers } of pages.filter(({ headers }) => /html/.test(headers.get('content-type')))) {
      expect(html, address).not.toMatch(/<img|<style| style="|<script[^>]*>[^<]| (src|href|action)="(?!\/\w|\/["?]|#)/);
      expect(html.match(/<\/title>/g)).toHaveLength(html.match(/<title>/g).length);
      expect(headers.get('content-security-policy')).toMatch(
        /^default-src 'none'; script-src 'self'; style-src 'self';/,
      );
      expect(headers.get('cache-control')).toBe('no-store');
    }
    const [session] = pages.filter(({ address }) => address.startsWith('/board/session'));
    expect(session.text).toContain(HOSTILE.replace('\u202e', 'U+202E'));
  });

  test('every page turns away a stranger, and those for admins every other role', async () => {
    const bearer = { headers: { authorization: `Bearer ${api.adminToken}` } };
    for (const { path } of PAGES) {
      const answer = await createVisitor(api.url).get(path.replace(/:\w+/g, '1'), bearer);
      expect([answer.status, answer.location.split('?')[0], answer.html]).toEqual([303, '/sign-in', '']);
    }
    for (const path of ADMIN_PAGES) {
      for (const role of ['viewer', 'approver']) expect((await visitors[role].get(path)).status).toBe(403);
    }
  });

  test.each(FORMS)("$path works for its role alone, from the dashboard's own pages alone", async ({ path }) => {
    const { role: needed, logs, about, fields } = CASES[path];
    const target = await about?.(api);
    const address = path.replace(/:(\w+)/, (_, name) => target[name]);
    const lastEntry = async () => (await api.get('/audit?limit=1')).items[0];
    const before = await lastEntry();

    expect((await createVisitor(api.url).post(address, fields)).location).toBe('/sign-in');
    for (const role of ROLES.filter((held) => !hasRole(held, needed))) {
      expect((await visitors[role].post(address, fields)).status, role).toBe(403);
    }
    const elsewhere = [
      {},
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { origin: api.url, 'sec-fetch-site': 'same-site' },
      { 'sec-fetch-site': 'cross-site' },
    ];
    for (const headers of elsewhere) expect((await visitors.admin.post(address, fields, headers)).status).toBe(403);
    expect((await visitors.admin.get(address)).status).toBe(404);
    expect(await lastEntry()).toEqual(before);

    const send = () => visitors[needed].post(address, { ...fields, form_id: 'the same' });
    const answers = [...(await Promise.all([send(), send()])), await send()];
    const [answer] = answers;
    expect(answers.map(({ status }) => status)).toEqual(Array(3).fill(path.endsWith('/new') ? 200 : 303));
    expect(new Set(answers.map(({ all }) => all(/class="command"><code>([^<]*)/g)[0])).size).toBe(1);
    expect((await api.get('/audit?limit=2')).items).toMatchObject([{ action: logs, actor: { name: needed } }, before]);
    if (!answer.location) return;
    const notices = async () => (await visitors[needed].get(answer.location)).all(/class="notice (\w+)"/g);
    expect([await notices(), await notices()]).toEqual([['good'], []]);
  });

  test('the code of an invite and a new token work', async () => {
    const invited = await visitors.admin.post('/devices/invites/new', { team: ' green ', uses: '1', lifetime: '60' });
    const code = decodeInviteCode(invited.text.match(/holdgate join (\S+)/)[1]);
    const { id, serial } = await api.get('/fleet');
    expect(code).toMatchObject({ url: api.url, fleet: id, serial });
    expect((await api.enrolWith(code.token)).body.team).toBe('green');

    const made = await visitors.admin.post('/tokens/new', { name: 'Zoë', role: 'approver', lifetime: '60' });
    const [token] = made.text.match(/hga_[\da-f]{64}/);
    expect((await api.call(token, 'GET', '/whoami')).body).toMatchObject({ name: 'Zoë', role: 'approver' });
    expect((await visitors.admin.get('/tokens')).html).not.toContain(token);
  });

  test('revoking a token ends its sign-ins', async () => {
    const { id, token } = await newToken(api, 'admin');
    const visitor = await signedIn(api, token);
    await api.admin('DELETE', `/tokens/${id}`);
    expect(await visitor.get('/devices')).toMatchObject({
      status: 401,
      text: expect.stringMatching(/Sign in.*revoked/),
    });
    expect((await visitor.post('/tokens/new', CASES['/tokens/new'].fields)).status).toBe(401);
  });

  test('the style sheet and the script need no sign-in, and may be kept', async () => {
    const stranger = createVisitor(api.url);
    const addresses = (await stranger.get('/sign-in')).all(/"(\/assets\/[^"]*)"/g);
    const assets = await Promise.all(addresses.map((address) => stranger.get(address)));
    expect(assets.map(({ headers }) => headers.get('content-type').split(';')[0])).toEqual([
      'image/svg+xml',
      'text/css',
      'text/javascript',
    ]);
    expect(assets[1].html).toContain('.sidebar');
    expect(assets[2].headers.get('cache-control')).toContain('immutable');
  });

  test('with no fleet yet, every list says what to run', async () => {
    const visitor = await signedIn(await freshServer(runtime));
    const lists = PAGES.map(({ path }) => path).filter((path) => !/:|live-check|export|session/.test(path));
    for (const path of lists) {
      const { status, all } = await visitor.get(path);
      expect([status, all(/class="command"><code>([^<]*)/g)[0]], path).toEqual([
        200,
        expect.stringMatching(/^holdgate /),
      ]);
    }
  });
});
