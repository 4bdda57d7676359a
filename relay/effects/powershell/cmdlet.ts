// Looks cmdlets up by name or alias, and gives each its own step.
import { programName } from '../invoke.ts';
import type { Invocation } from '../step.ts';
import type { StepBuilder } from '../step-builder.ts';
import { NONE, plainUnknowns } from '../value.ts';
import type { Site } from '../windows/site.ts';
import { bind, findParameter, type Given, type ParameterSpec, parameterSpecs } from './binding.ts';
import { fileCmdlets } from './cmdlets/files.ts';
import { pipelineCmdlets } from './cmdlets/pipeline.ts';
import { processCmdlets } from './cmdlets/processes.ts';
import { webCmdlets } from './cmdlets/web.ts';
import { asText, type Items, isTrue, type Shell } from './item.ts';

/** A cmdlet at work. Parameters are asked for by their full names in lower case. */
export interface Use extends Site {
  shell: Shell;
  /** Undefined when nothing is piped in. */
  input: Items | undefined;
  rest: Items;
  get(parameter: string): Items | undefined;
  /** Whether a switch is on, or may be. */
  has(parameter: string): boolean;
  builder: StepBuilder;
  run: Invocation;
}

export interface CmdletRow {
  /** In the form that `parameterSpecs` reads. */
  parameters: string;
  /** Adds its effects, and returns its output. */
  apply(use: Use): Items | undefined;
}

/** Keyed by name and aliases, separated by spaces. */
export type Cmdlets = Record<string, CmdletRow>;

interface Cmdlet extends CmdletRow {
  name: string;
  specs: ParameterSpec[];
}

const COMMON = `WhatIf|wi Confirm|cf Verbose|vb Debug|db ErrorAction|ea= WarningAction|wa= InformationAction|infa=
  ProgressAction|proga= ErrorVariable|ev= WarningVariable|wv= InformationVariable|iv= OutVariable|ov= OutBuffer|ob= PipelineVariable|pv=`;

/** Aliases on Windows, and programs elsewhere. */
const ALSO_NATIVE = /^(?:rm|rmdir|cp|mv|ls|cat|mkdir|tee|sort|kill|ps|curl|wget|sleep)$/;

let table: Map<string, Cmdlet> | undefined;

function compileTable(): Map<string, Cmdlet> {
  const rows = Object.entries({ ...fileCmdlets(), ...pipelineCmdlets(), ...processCmdlets(), ...webCmdlets() });
  return new Map(
    rows.flatMap(([key, row]) => {
      const names = key.split(' ');
      const cmdlet = { ...row, name: names[0] as string, specs: parameterSpecs(`${row.parameters} ${COMMON}`) };
      return names.map((name) => [name.toLowerCase(), cmdlet] as const);
    }),
  );
}

/** `rm -rf a` is the program, and `rm a -Recurse` the cmdlet. Where both would take the words, they do the same. */
function fitsCmdlet(name: string, { specs }: Cmdlet, args: readonly Given[], isFed: boolean): boolean {
  const flags = args.flatMap(({ flag }) => flag ?? []);
  const hasOtherOptions = args.some(({ flag, items }) => !flag && items?.[0]?.text[0] === '-');
  if (hasOtherOptions || flags.some((flag) => !findParameter(flag, specs))) return false;
  if (flags.some((flag) => flag.length > 3 || flag === '-fo')) return true;
  if (/^(?:curl|wget)$/.test(name) || bind(args, specs).rest.length > 0) return false;
  return flags.every((flag) => flag.toLowerCase() === '-r') || (isFed && flags.length === args.length);
}

export function findCmdlet(written: string, args: readonly Given[], input: Items | undefined): Cmdlet | undefined {
  table ??= compileTable();
  const name = written.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, '');
  const cmdlet = table.get(name);
  return cmdlet && (!ALSO_NATIVE.test(name) || fitsCmdlet(name, cmdlet, args, input !== undefined))
    ? cmdlet
    : undefined;
}

export function runCmdlet(
  cmdlet: Cmdlet,
  args: readonly Given[],
  input: Items | undefined,
  site: Site,
  shell: Shell,
): Items {
  const { analysis, scope } = site.context;
  const { named, rest, isUncertain } = bind(args, cmdlet.specs);
  const texts = (items: Items = NONE): string[] => items.map(({ text }) => plainUnknowns(text));
  const spelt = (name: string): string =>
    new RegExp(`\\b${name}\\b`, 'i').exec(`${cmdlet.parameters} ${COMMON}`)?.[0] ?? name;
  const run: Invocation = {
    program: programName(cmdlet.name, analysis.world),
    args: args.flatMap(({ flag, items }) => [...(flag ? [flag] : []), ...texts(items)]),
    operands: cmdlet.specs.flatMap(({ names, isPositional }) =>
      isPositional ? texts(named.get(names[0] as string)) : [],
    ),
    subcommandLength: 0,
    doubtful: NONE,
    options: new Map(
      [...named].map(([name, items]) => [`-${spelt(name)}`, items[0]?.type === 'bool' ? NONE : texts(items)]),
    ),
    asksForHelp: false,
    env: scope.exported,
    stdinFrom: asText(input ?? NONE).from,
    codeFrom: NONE,
  };
  const builder = analysis.open(site.text, scope);
  builder.step.run = run;
  if (isTrue(named.get('whatif') ?? NONE) === true) return NONE;
  if (isUncertain) builder.step.opaque = 'code';
  const has = (name: string): boolean =>
    named.has(name) ? isTrue(named.get(name) ?? NONE) !== false : isUncertain && name === 'recurse';
  return cmdlet.apply({ ...site, shell, input, rest, builder, run, has, get: (name) => named.get(name) }) ?? NONE;
}
