import type { Context } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { ApiFailure } from '../errors.ts';

/** Nothing inline runs and nothing loads from elsewhere, so markup that slipped into a page could do nothing. */
export const pageHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    formAction: ["'self'"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  },
  // With `no-referrer`, browsers would send the dashboard's own forms with `Origin: null`.
  referrerPolicy: 'same-origin',
  // Whether browsers must always use https is for the owner of the domain to decide.
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

/** Browsers say where a form came from: in `Sec-Fetch-Site` on https and loopback, and in `Origin` everywhere. */
export function requireSameOrigin({ req }: Context): void {
  const site = req.header('sec-fetch-site');
  const isOwn = site ? site === 'same-origin' : URL.parse(req.header('origin') ?? '')?.host === new URL(req.url).host;
  if (!isOwn) throw new ApiFailure('forbidden', "that form did not come from the dashboard's own pages");
}

/**
 * The address that the browser sees, which behind a TLS proxy is not the one that the server sees. A browser names it
 * with a form, and for a page only the proxy can.
 */
export function browserOrigin({ req }: Context): string {
  const { protocol, host, origin } = new URL(req.url);
  const forwarded = (part: string): string | undefined => req.header(`x-forwarded-${part}`)?.split(',')[0]?.trim();
  const proxied = `${forwarded('proto') === 'https' ? 'https:' : protocol}//${forwarded('host') ?? host}`;
  return (URL.parse(req.header('origin') ?? '') ?? URL.parse(proxied))?.origin ?? origin;
}
