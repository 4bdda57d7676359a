// A call's steps as short lists of programs, paths and hosts: redacted, and with no argument or content.
import { type EFFECT_LISTS, type Effects, MAX_EFFECT_ITEMS, MAX_EFFECT_LENGTH } from '../../schema/activity.ts';
import { lazy } from '../base/lazy.ts';
import { truncate } from '../base/text.ts';
import { UNKNOWN } from '../base/unknown.ts';
import type { ToolCall } from '../effects/call.ts';
import { MARK, redact } from '../effects/redaction/redact.ts';
import type { PathEffect, Step, Via } from '../effects/step.ts';
import { isListedProgram } from '../effects/table.ts';
import type { World } from '../effects/world.ts';
import { redactorFor } from '../rules/evidence.ts';
import { listPaths } from './call-paths.ts';

type List = (typeof EFFECT_LISTS)[number];

const MOST_CHARACTERS = 8000;

/** A shorter part of a secret gives little away, and is often an ordinary name. */
const WORD = /[\p{L}\p{N}]{6,}/gu;
const PLAIN_NAME = /^[\w.+@[-]{1,60}$/;
const SCRIPT_NAME =
  /(?:\.(?:(?:ba|z)?sh|ps1|cmd|bat|py|[cm]?[jt]s|mk|just)|makefile|justfile|(?:taskfile|mise)\.\w+)$/i;

/** The table of programs has only those subcommands of these that rules need. Any other operand could be private. */
const BUILD_TOOL =
  /^(?:npm|pnpm|yarn|bun|deno|pip[\d.]*|uv|poetry|cargo|go|gem|bundle|composer|brew|apt(?:-get)?|make|just|mvn|gradlew?|dotnet)$/;
const BUILD_VERB =
  /^(?:add|build|check|ci|clean|exec|get|i|install|lint|remove|run|start|sync|test|uninstall|update|upgrade)$/;

const isScript = ({ path, script }: Via, { disk }: World): boolean =>
  script !== undefined || SCRIPT_NAME.test(path) || disk.readStart?.(path, 2) === '#!';

const commandOf = ({ actions }: ToolCall): string =>
  actions
    .flatMap((action) => (action.kind === 'shell' ? action.command : action.kind === 'run' ? action.words : []))
    .join(' ');

/** A secret loses its label when it becomes a program, a path or a host. So a word that is one in the command is hidden too. */
function redactorOfCall(call: ToolCall, steps: readonly Step[]): (text: string) => string {
  const hide = redactorFor(steps);
  const command = commandOf(call);
  const redacted = redact(command);
  if (redacted === command) return hide;
  const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(WORD));
  const secrets = wordsOf(command).difference(wordsOf(redacted));
  return (text) => hide(text).replace(WORD, (word) => (secrets.has(word.toLowerCase()) ? MARK : word));
}

/** The programs with their subcommands. */
function programsOf(call: ToolCall, steps: readonly Step[], world: World): string[] {
  const written = commandOf(call).toLowerCase();
  const found = new Map<string, string>();
  for (const { run, via } of steps) {
    if (!run) continue;
    const { program } = run;
    const hasVerb = BUILD_TOOL.test(program) && BUILD_VERB.test(run.operands[0] ?? '');
    const words = [program, ...run.operands.slice(0, run.subcommandLength || (hasVerb ? 1 : 0))].join(' ');
    if (found.has(words)) continue;
    // When data is run as code, as by `source .env`, its first words would pass for programs.
    const file = via.at(-1);
    const isProgram =
      isListedProgram(program) ||
      (PLAIN_NAME.test(program) && (file ? isScript(file, world) : written.includes(program.toLowerCase())));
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
  const effects: Effects = {};
  const paths = steps.flatMap((step) => step.paths);
  function pathsBy(access: PathEffect['access']): string[] {
    const { items, cut } = listPaths(
      paths.filter((path) => path.access === access),
      world,
    );
    if (cut) effects.cut = true;
    return items;
  }
  // What matters most after an incident comes first, since the lists share one allowance.
  const found: [List, string[]][] = [
    ['hosts', [...new Set(steps.flatMap(({ hosts }) => hosts))]],
    ['deleted', pathsBy('delete')],
    ['written', pathsBy('write')],
    ['programs', programsOf(call, steps, world)],
    ['read', pathsBy('read')],
  ];

  const redactor = lazy(() => redactorOfCall(call, steps));
  let room = MOST_CHARACTERS;
  for (const [name, items] of found) {
    const kept = new Set<string>();
    for (const [index, item] of items.entries()) {
      if (room <= 0 || index === MAX_EFFECT_ITEMS) {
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
