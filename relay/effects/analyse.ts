import { Analysis } from './analysis.ts';
import type { Action, ToolCall } from './call.ts';
import { absolute, normalise } from './files.ts';
import { addRun, addSql } from './mcp/steps.ts';
import { addedByTool, notePackages } from './packages/edits.ts';
import { runPowerShell } from './powershell/run.ts';
import { newScope } from './shell/scope.ts';
import { runCode } from './shell/walk.ts';
import { noteSearchMode } from './shown-values.ts';
import { readMatching } from './special/search.ts';
import type { Step } from './step.ts';
import { EMPTY } from './value.ts';
import type { World } from './world.ts';

function addShell(command: string, cwd: string, analysis: Analysis): void {
  const scope = newScope(cwd, analysis.world.shell);
  runCode(command.replaceAll('\r\n', '\n'), { analysis, scope, source: '', stdin: EMPTY, captured: false });
  // A trap that a trap sets never runs.
  for (const trap of analysis.atExit.splice(0)) trap();
  analysis.atExit.length = 0;
}

/** A search tool takes several globs in one field, parted by spaces or by commas that are not in braces. */
function globsIn(field: string, analysis: Analysis): string[] {
  analysis.spend('characters', field.length);
  return field.split(/\s+/).flatMap((globs) => (globs.includes('{') ? globs : globs.split(',')));
}

/** The agents' other tools for writing change a part of a file. */
const WRITES_WHOLE_FILE = /^(?:write|create)$|(?:write|create)_(?:text_)?file$/i;

function addAction(action: Action, call: ToolCall, analysis: Analysis): void {
  const { tool } = call;
  const { cwd, home } = analysis.world;
  const place = { cwd, elsewhere: false };
  if (action.kind === 'shell') {
    if (action.shell === 'bash')
      addShell(action.command, action.folder ? normalise(absolute(action.folder, cwd)) : cwd, analysis);
    else runPowerShell(action.command, action.folder ? normalise(absolute(action.folder, cwd)) : cwd, analysis);
    return;
  }
  if (action.kind === 'run') {
    addRun(action, analysis);
    return;
  }
  if (action.kind === 'sql') {
    addSql(action.text, tool, analysis);
    return;
  }
  if (action.kind === 'typed') {
    const first = analysis.steps.length;
    addAction({ kind: 'shell', shell: 'bash', command: action.text }, call, analysis);
    for (const step of analysis.steps.slice(first)) if (step.opaque === 'syntax') step.opaque = 'code';
    return;
  }
  if (action.kind === 'fetch') {
    analysis.open(`${tool} ${action.url}`, place).fetch(action.url);
    return;
  }
  const builder = analysis.open(`${tool} ${action.path}`, place);
  const path = action.path.replace(/^~(?=\/|$)/, () => home) || '.';
  if (action.kind === 'read') builder.read(path);
  else if (action.kind === 'delete') builder.delete(path, builder.look(path, false).kind === 'directory');
  else if (action.kind === 'search') {
    builder.read(path, builder.isFolder(path));
    readMatching(builder, path, globsIn(action.glob ?? '', analysis), analysis);
  } else {
    if (action.keepsRest ?? !WRITES_WHOLE_FILE.test(tool)) builder.amend(path);
    else builder.write(path);
    if (action.content) builder.step.content.push(action.content);
    const real = builder.step.paths.at(-1)?.real ?? '';
    notePackages(builder.step, action.packages ?? addedByTool(real, action, call, analysis));
  }
}

/** Turns a call into its steps. Runs nothing; throws only a LimitError, for input past a stated limit. */
export function analyse(call: ToolCall, world: World, fails?: Analysis['fails']): Step[] {
  const analysis = new Analysis(world);
  analysis.fails = fails;
  for (const action of call.actions) addAction(action, call, analysis);
  if (call.actions[0]?.kind === 'search') noteSearchMode(call.input.output_mode, analysis.steps);
  if (analysis.steps.length === 0) analysis.open(call.tool, { cwd: world.cwd, elsewhere: false });
  return analysis.steps;
}
