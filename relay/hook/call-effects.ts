// A call's steps as short lists of programs, paths and hosts: redacted, and with no argument or content.
import {
  AND_BENEATH,
  type EFFECT_LISTS,
  type Effects,
  MAX_EFFECT_ITEMS,
  MAX_EFFECT_LENGTH,
} from '../../schema/activity.ts';
import { lazy } from '../base/lazy.ts';
import { isWithin } from '../base/paths.ts';
import { truncate } from '../base/text.ts';
import { UNKNOWN } from '../base/unknown.ts';
import type { ToolCall } from '../effects/call.ts';
import type { PathEffect, Step, Via } from '../effects/step.ts';
import { isListedProgram } from '../effects/table.ts';
import type { World } from '../effects/world.ts';
import { redactorFor } from '../rules/evidence.ts';

type List = (typeof EFFECT_LISTS)[number];

/** What matters most after an incident comes first, since the lists share one allowance. */
const BY_IMPORTANCE: readonly List[] = ['hosts', 'deleted', 'written', 'programs', 'read'];
const MOST_CHARACTERS = 8000;
const LIST_OF = { read: 'read', write: 'written', delete: 'deleted' } as const;

const PLAIN_NAME = /^[\w.+@[-]{1,60}$/;
const SCRIPT_NAME =
  /(?:\.(?:(?:ba|z)?sh|ps1|cmd|bat|py|[cm]?[jt]s|mk|just)|makefile|justfile|(?:taskfile|mise)\.\w+)$/i;

/** What relative paths start from. Outside a repository there are none, since nothing would say where they are. */
export const rootOf = (world: World): string | undefined => world.repository(world.roots[0])?.root;

function shortPath(path: string, root: string | undefined, home: string): string {
  if (root && root !== '/' && isWithin(path, root)) return path.slice(root.length + 1) || '.';
  return home !== '/' && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

/** A link in the repository is listed under its own name too, since that is the one that people search for. */
function pathItems({ path, real, recursive, someEntries }: PathEffect, root: string | undefined, home: string) {
  const spellings = path !== real && root && isWithin(path, root) ? [path, real] : [real];
  return spellings.map((spelling) => {
    const short = shortPath(spelling, root, home);
    return recursive && !someEntries ? short.replace(/\/$/, '') + AND_BENEATH : short;
  });
}

const isScript = ({ path, script }: Via, { disk }: World): boolean =>
  script !== undefined || SCRIPT_NAME.test(path) || disk.readStart?.(path, 2) === '#!';

/** The programs with their subcommands. */
function programsOf(call: ToolCall, steps: readonly Step[], world: World): string[] {
  const written = call.actions
    .flatMap((action) => (action.kind === 'shell' ? action.command : action.kind === 'run' ? action.words : []))
    .join(' ');
  const found = new Map<string, string>();
  for (const { run, via } of steps) {
    if (!run) continue;
    const { program } = run;
    const words = [program, ...run.operands.slice(0, run.subcommandLength)].join(' ');
    if (found.has(words)) continue;
    // When data is run as code, as by `source .env`, its first words would pass for programs.
    const file = via.at(-1);
    const isProgram =
      isListedProgram(program) ||
      (PLAIN_NAME.test(program) &&
        (file ? isScript(file, world) : written.toLowerCase().includes(program.toLowerCase())));
    found.set(words, isProgram ? words : UNKNOWN);
    if (found.size > MAX_EFFECT_ITEMS) break;
  }
  return [...found.values()];
}

/** A host has been put in lower case, which hides the shape of some secrets. */
function redactHost(host: string, hide: (text: string) => string): string {
  const upper = host.toUpperCase();
  const hidden = hide(upper);
  return hide(hidden === upper ? host : hidden.toLowerCase());
}

export function effectsOf(call: ToolCall, allSteps: readonly Step[], world: World): Effects {
  // What is typed into a running program may be a password or a prompt, so only what is plainly a command counts.
  const isTyped = call.actions.some(({ kind }) => kind === 'typed');
  const steps = isTyped ? allSteps.filter(({ run }) => run && isListedProgram(run.program)) : allSteps;
  const root = rootOf(world);
  const found: Record<List, Set<string>> = {
    programs: new Set(programsOf(call, steps, world)),
    hosts: new Set(steps.flatMap(({ hosts }) => hosts)),
    read: new Set(),
    written: new Set(),
    deleted: new Set(),
  };
  for (const effect of steps.flatMap(({ paths }) => paths)) {
    const list = found[LIST_OF[effect.access]];
    if (list.size <= MAX_EFFECT_ITEMS) for (const item of pathItems(effect, root, world.home)) list.add(item);
  }

  const effects: Effects = {};
  const redactor = lazy(() => redactorFor(steps));
  let room = MOST_CHARACTERS;
  for (const name of BY_IMPORTANCE) {
    const kept = new Set<string>();
    for (const item of found[name]) {
      if (room <= 0 || kept.size === MAX_EFFECT_ITEMS) {
        effects.cut = true;
        break;
      }
      const plain = item.replace(/\0+/g, '*');
      const hidden = name === 'hosts' ? redactHost(plain, redactor()) : redactor()(plain);
      // A name with several lines is more likely a text that was taken for a path.
      const short = truncate(hidden.replace(/[\r\n].*/s, '…'), MAX_EFFECT_LENGTH);
      if (short !== hidden) effects.cut = true;
      kept.add(short);
      room -= short.length;
    }
    if (kept.size > 0) effects[name] = [...kept];
  }
  const isUnmapped = call.tool.startsWith('mcp') && call.actions.length === 0 && Object.keys(effects).length === 0;
  if (isUnmapped || steps.length < allSteps.length || steps.some(({ opaque }) => opaque)) effects.unknown = true;
  return effects;
}
