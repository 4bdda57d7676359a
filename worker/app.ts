import { type Context, Hono } from 'hono';
import { API_PREFIX } from '../schema/api.ts';
import type { Scope } from './auth.ts';
import { assets, dashboard, failurePage } from './dashboard/app.tsx';
import { pageHeaders } from './dashboard/security.ts';
import { singleSignOn } from './dashboard/single-sign-on.tsx';
import { downloads } from './downloads/index.ts';
import { ApiFailure, ERROR_STATUS, rootCause } from './errors.ts';
import { oncePer } from './once-per.ts';
import { limited } from './rate-limits.ts';
import { ROUTES } from './routes/index.ts';
import { readSettings, type Services } from './services.ts';

const settingsOf = oncePer(readSettings);

const isForPrograms = ({ req }: Context): boolean => /^\/(api|packages|install\.sh)(\/|$)/.test(req.path);

function refuse(c: Context, failure: ApiFailure): Response | Promise<Response> {
  if (failure.retryAfterSeconds) c.header('retry-after', String(failure.retryAfterSeconds));
  if (!isForPrograms(c)) return failurePage(c, failure);
  const { code, body } = failure;
  const status = ERROR_STATUS[code];
  if (status === 401) c.header('www-authenticate', 'Bearer');
  return c.json(body, status);
}

/** The fleet server. A runtime calls `app.fetch(request, services)`. */
export const app = new Hono<{ Bindings: Services; Variables: { scope: Scope } }>({ strict: false });

app.get('/healthz', (c) => c.json({ ok: true }));

app.use((c, next) => (isForPrograms(c) ? next() : pageHeaders(c, next)));
app.route('/', assets);

app.use(async (c, next) => {
  c.header('cache-control', 'no-store');
  c.header('x-content-type-options', 'nosniff');
  const settings = settingsOf(c.env.variables);
  if (!settings.adminToken) {
    throw new ApiFailure('not_configured', 'the server refuses everything until HOLDGATE_ADMIN_TOKEN is set on it');
  }
  const { db, clock, databaseBytes, disk, bucket, address, keepRunning } = c.env;
  c.set('scope', { db, settings, now: clock(), databaseBytes, disk, bucket, address, keepRunning });
  await next();
});

app.route('/', downloads);
app.route('/', dashboard);
app.route('/', singleSignOn);

for (const { method, path, serve } of ROUTES) app.on(method, API_PREFIX + path, (c) => serve(c, c.var.scope));

for (const [path, routes] of Map.groupBy(ROUTES, (route) => route.path)) {
  const allowed = routes.map((route) => route.method).join(', ');
  app.all(API_PREFIX + path, (c) => {
    c.header('allow', allowed);
    return refuse(c, new ApiFailure('method_not_allowed', `${API_PREFIX}${path} takes ${allowed}`));
  });
}

app.notFound((c) => {
  const missing = isForPrograms(c) ? 'route' : 'page';
  return refuse(c, new ApiFailure('not_found', `there is no such ${missing}; the API is under ${API_PREFIX}`));
});

app.onError((error, c) => {
  if (error instanceof ApiFailure) return refuse(c, limited(error, c.var.scope));
  const cause = rootCause(error);
  if (/no such (table|column)/.test(String(cause))) {
    const fix = 'run `wrangler d1 migrations apply DB --remote`';
    return refuse(c, new ApiFailure('not_configured', `the database lacks a migration; on Cloudflare, ${fix}`));
  }
  console.error(`${c.req.method} ${JSON.stringify(c.req.path)} failed:`, cause);
  return refuse(c, new ApiFailure('internal', 'the server failed; its log has the cause'));
});
