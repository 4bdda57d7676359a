// The browser's way to the identity provider and back, for the dashboard itself or for a command that waits.

import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { HAND_OFF_PATH } from '../../schema/sign-in.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure, ERROR_STATUS } from '../errors.ts';
import { countStranger } from '../rate-limits.ts';
import { readBody } from '../routes/input.ts';
import { confirmHandOff, handOffWithCode, offerHandOff, refuseHandOff } from '../sso/hand-offs.ts';
import { type Attempt, beginAttempt, finishAttempt, type Vouched } from '../sso/provider.ts';
import { purposeOf } from '../sso/purposes.ts';
import { seal, unseal } from '../sso/sealing.ts';
import { requireSso } from '../sso/settings.ts';
import { startSignIn } from '../sso/sign-ins.ts';
import type { HandOffRow } from '../store/tables.ts';
import { followPerson } from '../store/verified-owners.ts';
import { AskForCode, ConfirmHandOff, HandOffOutcome } from './pages/hand-off.tsx';
import { ownPage, PROVIDER_PATH, SignIn } from './pages/sign-in.tsx';
import { browserOrigin, requireSameOrigin } from './security.ts';
import { cookieFor, rememberSignIn } from './sign-ins.ts';
import { sentence } from './words.ts';

type Env = { Variables: { scope: Scope } };

/** The page to open afterwards, or the code of a hand-off. */
type Goal = { next: string } | { code: string };
type Pending = Attempt & { goal: Goal; expiresAt: number };

const CALLBACK_PATH = '/sign-in/callback';
const ATTEMPT_COOKIE = 'holdgate-attempt';
const ATTEMPT_SECONDS = 600;
/** A browser drops a cookie of over 4 KB, and the page to open is part of one. */
const MAX_NEXT_LENGTH = 2000;
/** The form carries the person's groups, which can be many. */
const MAX_CONFIRMATION_BYTES = 200_000;

const NO_SUCH_CODE = 'No command is waiting with that code. Check it, or run the command again.';

/** It is reached by a link or a redirect, since the pages' `form-action` stops a form that leads to another site. */
async function goToProvider(http: Context<Env>, goal: Goal): Promise<Response> {
  const { settings, now } = http.var.scope;
  const { attempt, url } = await beginAttempt(requireSso(settings), browserOrigin(http) + CALLBACK_PATH);
  const pending: Pending = { ...attempt, goal, expiresAt: now + ATTEMPT_SECONDS * 1000 };
  const { name, options } = cookieFor(http, ATTEMPT_COOKIE);
  setCookie(http, name, await seal(settings, ATTEMPT_COOKIE, pending), { ...options, maxAge: ATTEMPT_SECONDS });
  return http.redirect(url, 303);
}

/** An answer with the wrong state leaves the cookie, so that another site cannot spoil a sign-in that is under way. */
async function takePending(http: Context<Env>): Promise<Pending | undefined> {
  const { settings, now } = http.var.scope;
  const { name, options } = cookieFor(http, ATTEMPT_COOKIE);
  const pending = await unseal<Pending>(settings, ATTEMPT_COOKIE, getCookie(http, name) ?? '');
  if (!pending || pending.expiresAt <= now || pending.state !== http.req.query('state')) return undefined;
  deleteCookie(http, name, options);
  return pending;
}

async function waitingHandOff(scope: Scope, code: string): Promise<HandOffRow | undefined> {
  const row = await handOffWithCode(scope, code);
  return row?.state === 'waiting' ? row : undefined;
}

async function vouch(http: Context<Env>, attempt: Attempt): Promise<Vouched> {
  const vouched = await finishAttempt(requireSso(http.var.scope.settings), attempt, new URL(http.req.url).searchParams);
  await followPerson(http.var.scope, vouched.person);
  return vouched;
}

async function enterDashboard(http: Context<Env>, attempt: Attempt, next: string): Promise<Response> {
  const { scope } = http.var;
  try {
    await rememberSignIn(http, scope, (await startSignIn(scope, await vouch(http, attempt), null)).tokenHash);
    return http.redirect(next, 303);
  } catch (error) {
    if (!(error instanceof ApiFailure)) throw error;
    return http.html(<SignIn next={next} hasSso problem={sentence(error.message)} />, ERROR_STATUS[error.code]);
  }
}

/** Signing in confirms nothing, since a provider may answer without showing the person a page. */
async function askToConfirm(http: Context<Env>, attempt: Attempt, code: string): Promise<Response> {
  const { scope } = http.var;
  const row = await waitingHandOff(scope, code);
  if (!row) return http.html(<AskForCode problem={NO_SUCH_CODE} />, 404);
  try {
    const vouched = await vouch(http, attempt);
    const effect = await purposeOf(row).describe(vouched.person, row, scope);
    const offer = await offerHandOff(scope, row, vouched);
    return http.html(
      <ConfirmHandOff {...{ row, effect, offer }} isElsewhere={row.address !== (scope.address ?? null)} />,
    );
  } catch (error) {
    if (!(error instanceof ApiFailure)) throw error;
    await refuseHandOff(scope, row, error.message);
    return http.html(<HandOffOutcome row={row} tone="bad" text={sentence(error.message)} />, ERROR_STATUS[error.code]);
  }
}

export const singleSignOn = new Hono<Env>({ strict: false });

// Nobody is signed in yet, and these requests guess at codes or make the server call the provider.
for (const path of [PROVIDER_PATH, CALLBACK_PATH, HAND_OFF_PATH]) {
  singleSignOn.use(path, (http, next) => {
    requireSso(http.var.scope.settings);
    const refusal = countStranger(http.var.scope);
    if (refusal) throw refusal;
    return next();
  });
}

singleSignOn.get(PROVIDER_PATH, (http) => {
  const next = ownPage(http.req.query('next'));
  return goToProvider(http, { next: next.length > MAX_NEXT_LENGTH ? '/' : next });
});

singleSignOn.get(CALLBACK_PATH, async (http) => {
  const pending = await takePending(http);
  if (!pending) {
    const problem =
      "The provider's answer has the wrong state: this browser did not start that sign-in, or it is over.";
    return http.html(<SignIn next="/" hasSso problem={problem} />, 403);
  }
  const { goal } = pending;
  return 'next' in goal ? enterDashboard(http, pending, goal.next) : askToConfirm(http, pending, goal.code);
});

singleSignOn.get(HAND_OFF_PATH, async (http) => {
  const { code, typed } = http.req.query();
  if (!code && !typed) return http.html(<AskForCode />);
  const row = await waitingHandOff(http.var.scope, code ?? typed ?? '');
  if (!row) return http.html(<AskForCode problem={NO_SUCH_CODE} />, 404);
  return code ? goToProvider(http, { code: row.code }) : http.html(<AskForCode found={row} />);
});

singleSignOn.post(HAND_OFF_PATH, async (http) => {
  requireSameOrigin(http);
  const { scope } = http.var;
  const fields = new URLSearchParams(await readBody(http, MAX_CONFIRMATION_BYTES));
  const row = await handOffWithCode(scope, fields.get('code') ?? '');
  if (row && fields.has('refuse') && (row.state === 'waiting' || row.state === 'refused')) {
    await refuseHandOff(scope, row, 'the request was refused in the browser');
    return http.html(<HandOffOutcome row={row} tone="warn" text="You refused. That machine was given nothing." />);
  }
  if (row && !fields.has('refuse') && (await confirmHandOff(scope, row, fields.get('offer') ?? ''))) {
    return http.html(<HandOffOutcome row={row} tone="good" text="Confirmed. You can go back to your terminal." />);
  }
  return http.html(<AskForCode problem={NO_SUCH_CODE} />, 404);
});
