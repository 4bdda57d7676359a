// The Worker, and beside it the least that could be done with a batch: no token, checks, indexes or roll-ups.
import worker from '../../../worker/runtimes/cloudflare.ts';

export default {
  async fetch(request, env) {
    const table = new URL(request.url).pathname.match(/^\/api\/v1\/bare\/(\w+)$/)?.[1];
    if (!table) return worker.fetch(request, env);
    const { meta } = await env.DB.prepare(
      `insert or ignore into ${table} (device, team, received_at, id, kind, at, rule, session, body)
       select ?1, 'team', ?2, value ->> 'id', value ->> 'kind',
              round(unixepoch(value ->> 'ts', 'subsec') * 1000), value ->> 'rule', value ->> 'session', value
       from json_each(?3, '$.records')`,
    )
      .bind(request.headers.get('authorization').slice(-32), Date.now(), await request.text())
      .run();
    return Response.json({ stored: meta.changes });
  },
};
