import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packSources } from '../../relay/policy/pack-sources.ts';
import { Ops } from '../../schema/ops.ts';
import { jsonLines } from '../support/machine.ts';

/** The harmless commands of a file of cases. They are only ever judged. */
export function commandsIn(file = join(import.meta.dirname, '../fixtures/cases/safety.jsonl')): string[] {
  return jsonLines(readFileSync(file, 'utf8'))
    .filter(({ expect }) => expect === 'allow')
    .map(({ command }) => command);
}

/** Real code, since a repeated line would give a search for secrets nothing to stop at. */
export function megabyteOfSource({ namesKeys = false } = {}) {
  const files = globSync(join(import.meta.dirname, '../../{worker,relay}/**/*.{ts,tsx}')).sort();
  const texts = files.map((file) => readFileSync(file, 'utf8'));
  // Holdgate's own redactor spells a key's header, which sends the whole text through the slower, exact search.
  const source = texts.filter((text) => namesKeys || !text.includes('PRIVATE KEY')).join('');
  return source.repeat(2).slice(0, 1_000_000);
}

const MATCHES = [
  (n) => ({ run: { program: `tool${n}`, subcommand: 'deploy' } }),
  (n) => ({ run: { program: 'git', subcommand: 'push', options: { [`--remote-${n}`]: true } } }),
  (n) => ({ write: [`services/s${n}/generated/**`] }),
  (n) => ({ read: [`**/secret-${n}.json`] }),
  (n) => ({ fetch: [`*.host${n}.example`] }),
];

export function fullPolicy({ extraRules = 0, withOps = true, shares = false } = {}) {
  const settingsOf = (op: string) => (shares && op === 'knowledge' ? { share: 'repo' } : {});
  return JSON.stringify({
    version: 1,
    mode: 'enforce',
    packs: Object.keys(packSources),
    ops: Object.fromEntries(withOps ? Object.keys(Ops.entries).map((name) => [name, settingsOf(name)]) : []),
    rules: Array.from({ length: extraRules }, (_, n) => ({
      id: `r${n}`,
      action: 'deny',
      reason: 'No.',
      match: MATCHES[n % MATCHES.length](n),
    })),
  });
}

/** A test script of 300 lines, as projects write them: functions, conditions, loops, tools and files. */
export function longScript() {
  const section = (n: number) => `
check_${n}() {
  local name="package-${n}"
  echo "Checking $name"
  if [ -d "packages/$name" ]; then
    mkdir -p "$OUT/$name"
    rm -rf "$OUT/$name/cache" "$CACHE_DIR/$name"
    cp "packages/$name/package.json" "$OUT/$name/"
  fi
  for kind in unit integration; do
    npx vitest run "packages/$name/$kind" --reporter=json > "$OUT/$name/$kind.json"
  done
  grep -c passed "$OUT/$name/unit.json" | tee -a "$OUT/summary.txt"
}
check_${n}`;
  const start = '#!/usr/bin/env bash\nset -euo pipefail\ncd "$(dirname "$0")/.."\nOUT=build/test';
  return `${start}${Array.from({ length: 22 }, (_, n) => section(n)).join('')}\n`;
}
