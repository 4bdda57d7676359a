import { type SQL, sql } from 'drizzle-orm';

/** SQLite lowers only ASCII, so the query's other letters are lowered one by one: in a loop, as D1 limits nesting. */
function lowerFor(query: string, text: SQL): SQL {
  const letters = [...new Set(query.match(/[^\P{Ll}a-z]/gu))];
  const pairs = letters.map((letter) => letter.toUpperCase() + letter).filter((pair) => pair.length === 2);
  if (pairs.length === 0) return sql`lower(${text})`;
  return sql`(with recursive folded(text, pairs) as (
      select lower(${text}), ${pairs.join('')}
      union all
      select replace(text, substr(pairs, 1, 1), substr(pairs, 2, 1)), substr(pairs, 3) from folded where pairs != ''
    )
    select text from folded where pairs = '')`;
}

/** True when the fields hold every word of `query`, in any letter case. Not LIKE: D1 limits a pattern to 50 bytes. */
export function holdsWords(fields: SQL[], query: string): SQL {
  const lowered = query.toLowerCase().toWellFormed();
  const text = lowerFor(lowered, sql`printf(${'%s '.repeat(fields.length)}, ${sql.join(fields, sql`, `)})`);
  const words = JSON.stringify(lowered.split(/\s+/).filter(Boolean));
  return sql`not exists (select 1 from json_each(${words}) as word where instr(${text}, word.value) = 0)`;
}
