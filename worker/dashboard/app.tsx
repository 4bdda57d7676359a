// Serves the dashboard: who is asking, then a page or a form.
import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Role } from '../../schema/access.ts';
import { randomHex } from '../../schema/bytes.ts';
import { requireRole, type Scope } from '../auth.ts';
import { ApiFailure, ERROR_STATUS } from '../errors.ts';
import { countStranger } from '../rate-limits.ts';
import { readBody, readQuery } from '../routes/input.ts';
import { hashToken } from '../secrets.ts';
import { ASSETS } from './assets.ts';
import { callApi, type Form, roleFor } from './form.ts';
import { Frame, Notice, SignedOutFrame } from './frame.tsx';
import { fillPath, returnTo, withKnownParameters, withQuery } from './links.ts';
import type { View } from './page.ts';
import { FORMS, PAGES } from './pages/index.ts';
import { ownPage, SIGN_IN_PATH, SignIn } from './pages/sign-in.tsx';
import { requireSameOrigin } from './security.ts';
import { actOnce, FORM_ID_FIELD, resultOfForm } from './sent-forms.ts';
import { signedInAs, signIn, signOut } from './sign-ins.ts';
import type { Fields, Visit } from './visit.ts';
import { sentence } from './words.ts';

type Env = { Variables: { scope: Scope; visit?: Visit } };

const MAX_FORM_BYTES = 16_000;
/** Lets the page that follows a form find what the form did. */
const DONE_COOKIE = 'holdgate-done';

const statusOf = ({ code }: ApiFailure): ContentfulStatusCode => ERROR_STATUS[code];

const hasSso = (http: Context<Env>): boolean => http.var.scope.settings.sso !== undefined;

async function readFields(http: Context): Promise<Fields> {
  const fields = [...new URLSearchParams(await readBody(http, MAX_FORM_BYTES))];
  return Object.fromEntries(fields.map(([name, value]) => [name, value.trim() || undefined]));
}

async function admit(http: Context<Env>, needed: Role): Promise<Visit> {
  const { scope } = http.var;
  const caller = await signedInAs(http, scope);
  if (!caller) throw new ApiFailure('unauthorized', 'sign in first');
  const visit = { ...scope, http, caller, url: http.req.url };
  // From here on, a refusal is shown with the navigation around it.
  http.set('visit', visit);
  requireRole(caller, needed);
  return visit;
}

const show = (visit: Visit, view: View | Response, status: ContentfulStatusCode = 200): Response | Promise<Response> =>
  view instanceof Response ? view : visit.http.html(<Frame visit={visit} view={view} />, status);

async function takeOutcome(visit: Visit): Promise<Visit['outcome']> {
  const secret = getCookie(visit.http, DONE_COOKIE);
  if (secret === undefined) return undefined;
  deleteCookie(visit.http, DONE_COOKIE);
  const text = await resultOfForm(visit, secret);
  return text === undefined ? undefined : { tone: 'good', text };
}

function warnOfIgnored([name]: string[]): Visit['outcome'] {
  if (name === undefined) return undefined;
  return { tone: 'warn', text: `This page has no filter "${name.slice(0, 64)}", so it was left out.` };
}

/** A browser drops the first request of a double click, and Cloudflare would then stop it halfway. */
function runToEnd<Result>({ keepRunning }: Scope, work: Promise<Result>): Promise<Result> {
  keepRunning?.(work.catch(() => {}));
  return work;
}

async function submit(http: Context<Env>, form: Form): Promise<Response> {
  const params = http.req.param();
  const back = returnTo(http, fillPath(form.page, params));
  const visit = { ...(await admit(http, roleFor(form))), url: new URL(back, http.req.url).href };
  const typed = await readFields(http);
  const secret = await hashToken(JSON.stringify([http.req.path, typed, typed[FORM_ID_FIELD] ?? randomHex(16)]));
  const act = async (): Promise<string> => {
    const answer = await callApi(visit, form.calls, { params, body: form.body?.(typed) });
    return 'done' in form ? form.done(answer, { ...visit, params }) : JSON.stringify(answer);
  };
  try {
    const result = await runToEnd(visit, actOnce(visit, secret, act));
    if ('shows' in form) return show(visit, await form.shows(JSON.parse(result), visit));
  } catch (error) {
    const page = PAGES.find(({ path }) => path === form.page);
    if (!(error instanceof ApiFailure) || !page) throw error;
    const refused: Visit = { ...visit, typed, outcome: { tone: 'bad', text: sentence(error.message) } };
    const query = readQuery(withKnownParameters(visit.url, page.parameters).url);
    return show(refused, await page.render(refused, { params, query }), statusOf(error));
  }
  setCookie(http, DONE_COOKIE, secret, { httpOnly: true, sameSite: 'Strict', maxAge: 30 });
  return http.redirect(back, 303);
}

const FAILURE_TITLES: Partial<Record<number, string>> = {
  400: 'That address is not right',
  403: 'Not allowed',
  404: 'Not found',
  429: 'Too many requests',
  503: 'Not ready',
};

/** How any failure outside the API is answered. */
export function failurePage(http: Context, failure: ApiFailure): Response | Promise<Response> {
  const status = statusOf(failure);
  const text = sentence(failure.message);
  if (status === 401) {
    const next = http.req.method === 'POST' ? http.req.header('referer') : http.req.url;
    const page = ownPage(next);
    if (failure.code !== 'unauthorized')
      return http.html(<SignIn next={page} hasSso={hasSso(http)} problem={text} />, status);
    return http.redirect(withQuery(SIGN_IN_PATH, { next: page === '/' ? undefined : page }), 303);
  }
  const title = FAILURE_TITLES[status] ?? 'That did not work';
  const notice = <Notice tone="bad" text={text} />;
  const visit: Visit | undefined = http.get('visit');
  if (visit) return show(visit, { title, body: notice }, status);
  return http.html(<SignedOutFrame title={title}>{notice}</SignedOutFrame>, status);
}

/** What needs neither settings nor a database, so that even a page which says that those are missing has its style. */
export const assets = new Hono();

for (const { path, type, text } of Object.values(ASSETS)) {
  const headers = { 'content-type': type, 'cache-control': 'public, max-age=31536000, immutable' };
  assets.get(path, (http) => http.body(text, 200, headers));
}

export const dashboard = new Hono<Env>({ strict: false });

for (const { path, access, parameters, render } of PAGES) {
  dashboard.get(path, async (http) => {
    const { url, ignored } = withKnownParameters(http.req.url, parameters);
    const visit = { ...(await admit(http, access)), url };
    const view = await render(visit, { params: http.req.param(), query: readQuery(url) });
    if (view instanceof Response) return view;
    return show({ ...visit, outcome: (await takeOutcome(visit)) ?? warnOfIgnored(ignored) }, view);
  });
}

function post(path: string, handle: (http: Context<Env>) => Promise<Response>): void {
  dashboard.post(path, (http) => {
    requireSameOrigin(http);
    return handle(http);
  });
}

for (const form of FORMS) post(form.path, (http) => submit(http, form));

dashboard.get(SIGN_IN_PATH, (http) =>
  http.html(<SignIn next={ownPage(http.req.query('next'))} hasSso={hasSso(http)} />),
);

post(SIGN_IN_PATH, async (http) => {
  const fields = await readFields(http);
  const next = ownPage(fields.next);
  try {
    await signIn(http, http.var.scope, fields.token ?? '');
  } catch (error) {
    if (!(error instanceof ApiFailure)) throw error;
    const refusal = countStranger(http.var.scope);
    if (refusal) throw refusal;
    return http.html(<SignIn next={next} hasSso={hasSso(http)} problem={sentence(error.message)} />, statusOf(error));
  }
  return http.redirect(next, 303);
});

post('/sign-out', async (http) => {
  await signOut(http, http.var.scope);
  return http.redirect(SIGN_IN_PATH, 303);
});
