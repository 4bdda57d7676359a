import type { StatementSync } from 'node:sqlite';
import { lazy } from '../../base/lazy.ts';
import { phrase } from './tables.ts';

/** In a long prompt, such as one with a pasted log, the request is at the start or the end. */
const READ_AT_EACH_END = 4000;
const MAX_TERMS = 40;

const COMMON = new Set(
  `about add after again all also and any are because been before being both but can change check code could did does
  doing done each file fix for from get got had has have help her here him his how into its just let like look make
  may more most need new not now off one only other our out over please run see she should some still such sure than
  thanks that the their them then there these they this those too try use used using very want was way were what when
  where which while who why will with work would yes you your`.split(/\s+/),
);

const ends = (text: string): string =>
  text.length > 2 * READ_AT_EACH_END ? `${text.slice(0, READ_AT_EACH_END)}\n${text.slice(-READ_AT_EACH_END)}` : text;

/** The words of a text that could tell one finding from another. */
export function termsOf(text: string): string[] {
  const words =
    ends(text)
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]{2,40}/gu) ?? [];
  return [...new Set(words)].filter((word) => !COMMON.has(word)).slice(0, MAX_TERMS);
}

const promptIndex = lazy((): Record<'put' | 'has', StatementSync> => {
  const memory = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(':memory:');
  memory.exec("CREATE VIRTUAL TABLE prompt USING fts5(text, tokenize = 'porter unicode61')");
  return {
    put: memory.prepare('INSERT OR REPLACE INTO prompt (rowid, text) VALUES (1, ?)'),
    has: memory.prepare('SELECT 1 FROM prompt WHERE prompt MATCH ?'),
  };
});

/** The keywords that a prompt has, as whole words in any case or inflection. It is indexed in memory and never stored. */
export function keywordsIn(prompt: string, keywords: readonly string[]): Set<string> {
  if (keywords.length === 0) return new Set();
  const { put, has } = promptIndex();
  const text = ends(prompt);
  put.run(text);
  // The index drops signs, so it would take any "c" for "c++", and it cannot split scripts that have no spaces.
  const isLiteral = (keyword: string): boolean => /[+#\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/u.test(keyword);
  const lower = text.toLowerCase();
  return new Set(keywords.filter((one) => (isLiteral(one) ? lower.includes(one.toLowerCase()) : has.get(phrase(one)))));
}
