// The few switches of Codex's config.toml that decide whether hooks run.
import { readIfPresent } from '../../host/files.ts';

const TOKEN = /#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|[\w+:-]+|[[\]{}=,\n]/g;

function unquote(token: string): string {
  if (!/^["']/.test(token)) return token;
  const text = token.slice(1, -1);
  return token.startsWith('"') ? text.replace(/\\(["\\])/g, '$1') : text;
}

/** The text of the plain value at a path of keys, however the file spells that path. */
export type Config = (...keys: string[]) => string | undefined;

/** Reads tables, dotted keys and inline tables, and skips lists. Codex itself refuses to start on a broken file. */
export function readConfig(path: string): Config {
  const values = new Map<string, string>();
  /** The current table, then each inline table that is open. */
  let tables: string[][] = [[]];
  let keys: string[] = [];
  let state: 'key' | 'header' | 'value' | 'rest' = 'key';
  let listDepth = 0;
  for (const [token] of (readIfPresent(path)?.toString() ?? '').matchAll(TOKEN)) {
    if (token.startsWith('#')) continue;
    if (listDepth > 0 || (state === 'value' && token === '[')) {
      listDepth += Number(token === '[') - Number(token === ']');
      state = 'rest';
    } else if (token === '[') state = 'header';
    else if (token === ']') [tables, state] = [[keys], 'rest'];
    else if (token === '=') state = 'value';
    else if ('{},\n'.includes(token)) {
      if (token === '{') tables.push(keys);
      if (token === '}') tables.pop();
      [keys, state] = [[], 'key'];
    } else if (state === 'value') {
      values.set([...tables.flat(), ...keys].join('\0'), unquote(token));
      state = 'rest';
    } else if (state !== 'rest') keys.push(unquote(token));
  }
  return (...wanted) => values.get(wanted.join('\0'));
}
