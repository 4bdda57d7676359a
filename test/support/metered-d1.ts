/** D1, with every statement sent through `batch`, which reports its cost. `note` gets each with its `meta`. */
export function meteredD1(d1, note: (query) => void) {
  async function batch(statements) {
    const results = await d1.batch(statements.map(({ sql, params }) => d1.prepare(sql).bind(...params)));
    for (const [index, { sql, params }] of statements.entries()) note({ sql, params, ...results[index].meta });
    return results;
  }
  function statement(sql: string, params: unknown[]) {
    const all = async () => (await batch([{ sql, params }]))[0];
    const raw = async () => (await all()).results.map(Object.values);
    return { sql, params, all, run: all, raw, bind: (...values) => statement(sql, values) };
  }
  return { batch, prepare: (sql: string) => statement(sql, []) };
}
