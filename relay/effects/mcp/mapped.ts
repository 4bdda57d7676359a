// The effects that a policy's `tools` gives to tools of its own.
import { listed } from '../../../schema/match.ts';
import type { ToolMapping, ToolMappings } from '../../../schema/tools.ts';
import { expandBraces, parseWildcard } from '../../base/glob.ts';
import { analyse } from '../analyse.ts';
import { type Action, namesOf, type ToolCall } from '../call.ts';
import { LimitError } from '../limits.ts';
import type { Step } from '../step.ts';
import type { World } from '../world.ts';
import { lineIn } from './commands.ts';
import { type Input, pathsIn, reads, sqlAction, textsIn, writes } from './fields.ts';
import { plainToolName } from './index.ts';
import { fetches } from './web.ts';

/** Letter case and separators differ between agents, so neither counts. */
const comparable = (name: string): string => plainToolName(name).replaceAll('_', '');

const isNamed = (glob: string, call: ToolCall): boolean =>
  expandBraces(glob).some((one) => {
    const wildcard = parseWildcard(comparable(one));
    return namesOf(call).some((name) => wildcard.test(comparable(name)));
  });

function actionsOf(mapping: ToolMapping, input: Input): Action[] {
  const fields = (effect: keyof ToolMapping): string => listed(mapping[effect]).join(' ');
  const [folder] = pathsIn(input, fields('folder'));
  const within = (action: Action): Action =>
    folder && 'path' in action && !/^[/~]/.test(action.path) ? { ...action, path: `${folder}/${action.path}` } : action;
  const commands = listed(mapping.run).flatMap((field) => lineIn({ command: listIn(input, field) }) ?? []);
  return [
    ...reads(input, fields('read')),
    ...writes(input, fields('write'), textsIn(input, fields('content')).join('\n')),
    ...pathsIn(input, fields('delete')).map((path): Action => ({ kind: 'delete', path })),
    ...fetches(input, fields('fetch')),
    ...commands.map((command): Action => ({ kind: 'shell', shell: 'bash', command, folder })),
    ...textsIn(input, fields('sql')).map((text) => sqlAction(text)),
  ].map(within);
}

/** A list may hold the words of one command or several whole lines, and only a line has a space in its first item. */
function listIn(input: Input, field: string): string | string[] {
  const texts = textsIn(input, field);
  return /\s/.test(texts[0] ?? '') ? texts.join('\n') : texts;
}

/** The steps that a policy's mappings add to a call. It never throws, so that one policy cannot make another fail. */
export function mappedSteps(call: ToolCall, world: World, tools: ToolMappings | undefined): Step[] {
  if (!tools) return [];
  const actions = Object.entries(tools).flatMap(([glob, mapping]) =>
    isNamed(glob, call) ? actionsOf(mapping, call.input) : [],
  );
  if (actions.length === 0) return [];
  try {
    return analyse({ ...call, actions }, world);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return analyse({ ...call, actions: [] }, world).map((step) => ({ ...step, opaque: 'syntax' }));
  }
}

/** A call of unknown effects has one empty step, which gives way once a mapping says what the call does. */
export const joinSteps = (call: ToolCall, own: readonly Step[], mapped: readonly Step[]): readonly Step[] =>
  mapped.length === 0 ? own : call.actions.length === 0 ? mapped : [...own, ...mapped];

/** For a policy that is judged alone, as in its examples and in a backtest. */
export const stepsUnder = (tools: ToolMappings | undefined, call: ToolCall, world: World): readonly Step[] =>
  joinSteps(call, analyse(call, world), mappedSteps(call, world, tools));
