import { type SQL, sql } from 'drizzle-orm';

/** A phrase in straight or curly quotes, or else a word. A quote inside a word is part of the word. */
const TERM = /["“„]([^"“”]+)["”“](?!\S)|\S+/g;

/** From this length, the start of an id finds it. A shorter word such as "404" would match ids by chance. */
const MIN_ID_PREFIX = 8;

/** Keeps a phrase from matching across two fields. */
const FIELD_SEPARATOR = '\u001f';

/** Letters whose upper and lower case do not pair up one to one, each with what it is compared as. */
const IRREGULAR_LETTERS = Object.entries({ İ: 'i', 'i\u0307': 'i', ı: 'i', ς: 'σ', ß: 'ss', ẞ: 'ss', '\u00b5': 'μ' });

/** A phrase is still found where the text breaks its line. */
const SPACES = Object.entries({ '\r\n': ' ', '\n': ' ', '\t': ' ', '\u00a0': ' ' });

const REPLACEMENTS = [...IRREGULAR_LETTERS, ...SPACES];

function fold(term: string): string {
  const lowered = term.toWellFormed().normalize('NFC').toLowerCase();
  return REPLACEMENTS.reduce((text, [from, to]) => text.replaceAll(from, to), lowered);
}

const termsOf = (query: string): string[] => [...query.matchAll(TERM)].map(([word, phrase]) => fold(phrase ?? word));

/** What a letter can be once SQLite has lowered the text: a capital, or a base letter and its accents as on macOS. */
function otherSpellings(letter: string): [string, string][] {
  const cases = [letter, letter.toUpperCase()].filter((spelling) => [...spelling].length === 1);
  const spellings = [...cases, ...cases.map((spelling) => spelling.normalize('NFD'))];
  const lowered = spellings.map((spelling) => spelling.replace(/[A-Z]/g, (capital) => capital.toLowerCase()));
  return [...new Set(lowered)].filter((spelling) => spelling !== letter).map((spelling) => [spelling, letter]);
}

/** SQLite lowers only ASCII, so the other letters that `wanted` needs are replaced: in a loop, as D1 limits nesting. */
function foldFor(wanted: string, text: SQL): SQL {
  const lowered = REPLACEMENTS.filter(([, to]) => wanted.includes(to)).reduce(
    (inner, [from, to]) => sql`replace(${inner}, ${from}, ${to})`,
    sql`lower(${text})`,
  );
  const pairs = [...new Set(wanted.match(/\P{ASCII}/gu))]
    .flatMap(otherSpellings)
    .sort(([a], [b]) => b.length - a.length);
  if (pairs.length === 0) return lowered;
  return sql`(with recursive folded(text, pairs, done) as (
      select ${lowered}, ${JSON.stringify(pairs)}, 0
      union all
      select replace(text, pairs -> done ->> 0, pairs -> done ->> 1), pairs, done + 1
      from folded where done < ${pairs.length}
    )
    select text from folded where done = ${pairs.length})`;
}

const joined = (fields: SQL[]): SQL =>
  sql`printf(${FIELD_SEPARATOR + `%s${FIELD_SEPARATOR}`.repeat(fields.length)}, ${sql.join(fields, sql`, `)})`;

/**
 * True when every word and quoted phrase of `query` is somewhere in `texts`, in any letter case, or is one of `ids`.
 * Not LIKE: D1 limits a pattern to 50 bytes.
 */
export function holdsWords(texts: SQL[], query: string, ids: SQL[] = []): SQL {
  const terms = termsOf(query);
  const tests = [sql`instr(${foldFor(terms.join(''), joined(texts))}, term.value) = 0`];
  if (ids.length > 0) {
    const asId = sql`${FIELD_SEPARATOR} || term.value || iif(length(term.value) < ${MIN_ID_PREFIX}, ${FIELD_SEPARATOR}, '')`;
    tests.push(sql`instr(lower(${joined(ids)}), ${asId}) = 0`);
  }
  return sql`not exists (select 1 from json_each(${JSON.stringify(terms)}) as term where ${sql.join(tests, sql` and `)})`;
}

/** The same test as `holdsWords`, for text that is not in the database. */
export function wordFinder(query: string): (texts: string[], ids: string[]) => boolean {
  const terms = termsOf(query);
  const isId = (term: string, id: string): boolean => (term.length < MIN_ID_PREFIX ? id === term : id.startsWith(term));
  return (texts, ids) => {
    const text = fold(texts.join(FIELD_SEPARATOR));
    return terms.every((term) => text.includes(term) || ids.some((id) => isId(term, id.toLowerCase())));
  };
}
