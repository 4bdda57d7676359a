import type { D1Database } from '@cloudflare/workers-types';
import { drizzle } from 'drizzle-orm/d1';
import { app } from '../app.ts';

export default {
  async fetch(request: Request, env: { DB: D1Database }): Promise<Response> {
    return app.fetch(request, { db: drizzle(env.DB), variables: env, clock: Date.now });
  },
};
