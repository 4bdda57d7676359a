// The Worker on a clock that its caller sets, telling what each request cost in D1. One request at a time.
import worker from '../../../worker/runtimes/cloudflare.ts';
import { meteredD1 } from '../../support/metered-d1.ts';

export default {
  async fetch(request, env) {
    const now = Number(request.headers.get('bench-now'));
    if (now) Date.now = () => now;
    const cost = { read: 0, written: 0 };
    const DB = meteredD1(env.DB, ({ rows_read, rows_written }) => {
      cost.read += rows_read;
      cost.written += rows_written;
    });
    const response = request.url.endsWith('/jobs')
      ? await worker.scheduled(undefined, { ...env, DB }).then(() => new Response())
      : await worker.fetch(request, { ...env, DB });
    response.headers.set('bench-cost', JSON.stringify(cost));
    return response;
  },
};
