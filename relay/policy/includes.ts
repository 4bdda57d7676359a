// Reads a policy and all that it includes as one document, which still knows where each part was written.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type * as v from 'valibot';
import { isMap, isScalar } from 'yaml';
import { NOTIFY_HOOKS } from '../../schema/ops/notify.ts';
import { IncludedPolicy, Policy, PolicyHead, type Section } from '../../schema/policy.ts';
import { isCarried } from '../../schema/script.ts';
import { spellingAmong } from '../../schema/team.ts';
import { messageOf } from '../base/errors.ts';
import { quoted } from '../base/text.ts';
import { hasWildcard, type IncludedFile, type ReadIncluded } from './included-files.ts';
import { PolicyError, type Position, type Problem, placeOf } from './problems.ts';
import { type KeyPath, type Located, type NamedList, newReading, readSource, writtenLists } from './read-document.ts';
import { parseYaml, type YamlSource } from './yaml-source.ts';

type Written = v.InferOutput<typeof Policy>;
type Included = v.InferOutput<typeof IncludedPolicy>;

function refuseSettings({ root, positionOf }: YamlSource): void {
  for (const { key } of isMap(root) ? root.items : []) {
    const name = String(key);
    if (!isScalar(key) || !Object.hasOwn(Policy.entries, name) || Object.hasOwn(IncludedPolicy.entries, name)) continue;
    const message = `${quoted(name)} is set once, in the policy's own file, and not in a file that it includes.`;
    throw new PolicyError([{ ...positionOf(key), message }]);
  }
}

/** The policy's own file comes first. A file that several others include is read once. */
function gather(main: IncludedFile, readIncluded: ReadIncluded): YamlSource[] {
  const sources = new Map<string, YamlSource>();

  function visit(current: IncludedFile, above: readonly IncludedFile[]): void {
    const source = parseYaml(current.text, current.file, above.length > 0);
    sources.set(current.real, source);
    if (above.length > 0) refuseSettings(source);
    const chain = [...above, current];
    const { value, locate } = readSource(PolicyHead, source, newReading(), ['include', 'lists']);
    for (const [index, glob] of (value.include ?? []).entries()) {
      const refusal = (message: string): PolicyError => new PolicyError([{ ...locate(['include', index]), message }]);
      let found: IncludedFile[];
      try {
        found = readIncluded(current.file, glob);
      } catch (error) {
        throw refusal(messageOf(error));
      }
      for (const next of found) {
        // `*.yaml` means the other files of the folder.
        if (next.real === current.real && hasWildcard(glob)) continue;
        const start = chain.findIndex(({ real }) => real === next.real);
        if (start >= 0) {
          const circle = [...chain.slice(start), next].map(({ file }) => file);
          throw refusal(`The includes go in a circle: ${circle.join(' includes ')}.`);
        }
        if (!sources.has(next.real)) visit(next, chain);
      }
    }
  }

  visit(main, []);
  return [...sources.values()];
}

function listsIn(sources: readonly YamlSource[]): Map<string, NamedList> {
  const lists = new Map<string, NamedList>();
  for (const list of sources.flatMap(writtenLists)) {
    const first = lists.get(list.name);
    if (first) {
      const message = `The list ${quoted(list.name)} is also defined ${placeOf(first.position, list.position)}.`;
      throw new PolicyError([{ ...list.position, message }]);
    }
    lists.set(list.name, list);
  }
  return lists;
}

/** The compiled policy names every script from the folder of the policy's own file. */
function moveScripts({ rules = [], ops }: Partial<Section>, folder: string): void {
  const handlers = NOTIFY_HOOKS.flatMap((hook) => ops?.notify?.[hook] ?? []);
  for (const argv of [...rules.map(({ script }) => script), ...handlers.map(({ run }) => run)]) {
    for (const [index, word] of argv?.entries() ?? []) {
      if (argv && isCarried(word, index)) argv[index] = join(folder, word).replace(/^(?!\.\.\/)/, './');
    }
  }
}

const LISTED = ['packs', 'rules', 'tests'];
const KEYED = ['pack_rules', 'tools', 'ops', 'leads'];

function merge(main: Located<Written>, others: readonly Located<Included>[]): Located<Written> {
  const origins = new Map<string, (inner: KeyPath) => Position>();
  const problems: Problem[] = [];

  function locate(path: KeyPath): Position {
    for (let length = path.length; length > 0; length--) {
      const origin = origins.get(path.slice(0, length).join('\0'));
      if (origin) return origin(path.slice(length));
    }
    return main.locate(path);
  }

  function addSection(
    into: Record<string, unknown>,
    to: KeyPath,
    part: Located<Included>,
    section: object,
    from: KeyPath,
  ): void {
    const note = (field: string, key: string | number, written = key): unknown =>
      origins.set([...to, field, key].join('\0'), (inner) => part.locate([...from, field, written, ...inner]));
    moveScripts(section, relative(dirname(main.locate([]).file), dirname(part.locate([]).file)));
    for (const [field, added] of Object.entries(section)) {
      if (LISTED.includes(field)) {
        into[field] ??= [];
        const items = into[field] as unknown[];
        for (const [index, item] of (added as unknown[]).entries()) note(field, items.push(item) - 1, index);
      } else if (KEYED.includes(field)) {
        const had = into[field] ?? {};
        for (const key of Object.keys(added)) {
          const here = part.locate([...from, field, key]);
          const first = placeOf(locate([...to, field, key]), here);
          if (Object.hasOwn(had, key)) problems.push({ ...here, message: `${quoted(key)} is also set ${first}.` });
          else note(field, key);
        }
        into[field] = { ...had, ...added };
      }
    }
  }

  const { value } = main;
  const teams = new Map(Object.entries(value.teams ?? {}));
  for (const part of others) {
    addSection(value, [], part, part.value, []);
    for (const [name, section] of Object.entries(part.value.teams ?? {})) {
      const team = spellingAmong([...teams.keys()], name);
      const into = teams.get(team) ?? { ops: {} };
      if (!teams.has(team)) origins.set(`teams\0${team}`, (inner) => part.locate(['teams', name, ...inner]));
      teams.set(team, into);
      addSection(into, ['teams', team], part, section, ['teams', name]);
    }
  }
  if (problems.length > 0) throw new PolicyError(problems);
  return { value: { ...value, teams: Object.fromEntries(teams) }, locate };
}

export function readWholePolicy(text: string, file: string, readIncluded: ReadIncluded): Located<Written> {
  const sources = gather({ file, real: existsSync(file) ? realpathSync.native(file) : file, text }, readIncluded);
  const reading = newReading(listsIn(sources));
  const [main, ...others] = sources as [YamlSource, ...YamlSource[]];
  return merge(
    readSource(Policy, main, reading),
    others.map((source) => readSource(IncludedPolicy, source, reading)),
  );
}
