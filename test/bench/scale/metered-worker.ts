// The Worker on a clock that its caller sets, telling what each request cost in D1 and R2. One request at a time.
import worker from '../../../worker/runtimes/cloudflare.ts';
import { meteredD1 } from '../../support/metered-d1.ts';

const realNow = Date.now;
let now = 0;
Date.now = () => now || realNow();

const noCost = () => ({ read: 0, written: 0, classA: 0, classB: 0 });
let cost = noCost();
let metered: object | undefined;

function count({ rows_read, rows_written }) {
  cost.read += rows_read;
  cost.written += rows_written;
}

function meteredR2(r2) {
  const billed =
    (method: string, charge: 'classA' | 'classB') =>
    (...given: unknown[]) => {
      cost[charge]++;
      return r2[method](...given);
    };
  return {
    ...{ put: billed('put', 'classA'), list: billed('list', 'classA'), get: billed('get', 'classB') },
    delete: (keys) => r2.delete(keys),
  };
}

export default {
  async fetch(request, env) {
    now = Number(request.headers.get('bench-now'));
    cost = noCost();
    metered ??= { ...env, DB: meteredD1(env.DB, count), ARCHIVE: meteredR2(env.ARCHIVE) };
    const response = request.url.endsWith('/jobs')
      ? await worker.scheduled(undefined, metered).then(() => new Response())
      : await worker.fetch(request, metered);
    response.headers.set('bench-cost', JSON.stringify(cost));
    return response;
  },
};
