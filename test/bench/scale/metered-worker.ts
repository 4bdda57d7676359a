// The Worker on a clock that its caller sets, telling what each request cost in D1. One request at a time.
import worker from '../../../worker/runtimes/cloudflare.ts';
import { meteredD1 } from '../../support/metered-d1.ts';

const realNow = Date.now;
let now = 0;
Date.now = () => now || realNow();

let cost = { read: 0, written: 0 };
let metered: object | undefined;

function count({ rows_read, rows_written }) {
  cost.read += rows_read;
  cost.written += rows_written;
}

export default {
  async fetch(request, env) {
    now = Number(request.headers.get('bench-now'));
    cost = { read: 0, written: 0 };
    metered ??= { ...env, DB: meteredD1(env.DB, count) };
    const response = request.url.endsWith('/jobs')
      ? await worker.scheduled(undefined, metered).then(() => new Response())
      : await worker.fetch(request, metered);
    response.headers.set('bench-cost', JSON.stringify(cost));
    return response;
  },
};
