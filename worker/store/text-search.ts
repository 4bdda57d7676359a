import { type SQL, sql } from 'drizzle-orm';

/** Each takes two of a statement's 100 parameters. */
const MAX_FOLDED_LETTERS = 24;

/**
 * True when the fields hold every word of `query`, in any letter case. Not LIKE, whose patterns D1 limits to 50 bytes.
 * SQLite lowers only ASCII, so the query's other letters are lowered one by one.
 */
export function holdsWords(fields: SQL[], query: string): SQL {
  const lowered = query.toLowerCase().toWellFormed();
  const letters = [...new Set(lowered.match(/[^\P{Ll}a-z]/gu))].filter((letter) => letter.toUpperCase().length === 1);
  const joined = sql.join(
    fields.map((field) => sql`ifnull(${field}, '')`),
    sql` || ' ' || `,
  );
  const text = letters
    .slice(0, MAX_FOLDED_LETTERS)
    .reduce((sofar, letter) => sql`replace(${sofar}, ${letter.toUpperCase()}, ${letter})`, sql`lower(${joined})`);
  const words = JSON.stringify(lowered.split(/\s+/).filter(Boolean));
  return sql`not exists (select 1 from json_each(${words}) as word where instr(${text}, word.value) = 0)`;
}
