import { Notice, SignedOutFrame } from '../frame.tsx';
import { withQuery } from '../links.ts';

export const SIGN_IN_PATH = '/sign-in';
export const PROVIDER_PATH = '/sign-in/provider';

/** Keeps the redirect after a sign-in on this dashboard, whatever host a link or a proxy named. */
export function ownPage(next: string | undefined): string {
  const url = URL.parse(next ?? '/', 'http://dashboard');
  return url && /^https?:$/.test(url.protocol) ? url.pathname.replace(/^\/*/, '/') + url.search : '/';
}

export const SignIn = ({ next, hasSso, problem }: { next: string; hasSso: boolean; problem?: string }) => (
  <SignedOutFrame title="Sign in">
    {problem && <Notice tone="bad" text={problem} />}
    {hasSso && (
      <a class="button primary" href={withQuery(PROVIDER_PATH, { next })}>
        Continue with single sign-on
      </a>
    )}
    <form method="post" action={SIGN_IN_PATH} data-sign-in>
      <input type="hidden" name="next" value={next} />
      <label class="field">
        <span>{hasSso ? 'Or use an API token' : 'API token'}</span>
        <input type="password" name="token" autocomplete="current-password" required autofocus={!hasSso} />
      </label>
      <button type="submit" class={hasSso ? undefined : 'primary'}>
        Sign in
      </button>
    </form>
    <p class="muted">
      Use a token from <code>holdgate fleet token create</code>, or the server's <code>HOLDGATE_ADMIN_TOKEN</code>.
    </p>
  </SignedOutFrame>
);
