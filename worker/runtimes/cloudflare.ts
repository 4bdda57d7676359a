import type { D1Database, R2Bucket } from '@cloudflare/workers-types';
import { drizzle } from 'drizzle-orm/d1';
import type { ExecutionContext } from 'hono';
import { app } from '../app.ts';
import { runJobs } from '../jobs/index.ts';
import { oncePer } from '../once-per.ts';
import type { Services } from '../services.ts';
import { r2Bucket } from './r2.ts';

interface Env {
  DB: D1Database;
  ARCHIVE?: R2Bucket;
}

const servicesOf = oncePer(
  (env: Env): Services => ({
    db: drizzle(env.DB),
    variables: env,
    clock: Date.now,
    databaseBytes: async () => (await env.DB.prepare('select 1').run()).meta.size_after,
    bucket: env.ARCHIVE && r2Bucket(env.ARCHIVE),
  }),
);

export default {
  async fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    const address = request.headers.get('cf-connecting-ip') ?? undefined;
    const keepRunning = (work: Promise<unknown>): void => context.waitUntil(work);
    return app.fetch(request, { ...servicesOf(env), address, keepRunning }, context);
  },

  async scheduled(_trigger: unknown, env: Env): Promise<void> {
    const failed = await runJobs(servicesOf(env));
    if (failed.length > 0) throw new Error(`these jobs failed: ${failed.join(', ')}`);
  },
};
