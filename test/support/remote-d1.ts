// The real D1 in workerd, at one request a query. Miniflare's own proxy makes three, and blocks for two of them.

/** Some tests replace the global one. */
const { fetch } = globalThis;

export const D1_PATH = '/test-support/d1';

/** The source of the Worker's side. */
export const SERVE_D1 = `async (request, db) => {
  const { method, args, queries } = await request.json();
  try {
    const statements = queries.map(({ sql, params }) => db.prepare(sql).bind(...params));
    return Response.json({ result: await (method === 'batch' ? db.batch(statements) : statements[0][method](...args)) });
  } catch (error) {
    return Response.json({ error: error.message });
  }
}`;

export function remoteD1(origin: string) {
  async function call(method, queries, args = []) {
    const answer = await fetch(origin + D1_PATH, { method: 'POST', body: JSON.stringify({ method, args, queries }) });
    const { result, error } = await answer.json();
    if (error) throw new Error(error);
    return result;
  }
  function statement(sql: string, params = []) {
    const runs = ['all', 'first', 'raw', 'run'].map((name) => [name, (...args) => call(name, [{ sql, params }], args)]);
    return { sql, params, bind: (...bound) => statement(sql, bound), ...Object.fromEntries(runs) };
  }
  return {
    prepare: (sql: string) => statement(sql),
    exec: (sql: string) => statement(sql).run(),
    batch: (statements) => call('batch', statements),
  };
}
