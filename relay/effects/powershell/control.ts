// Statements, branches, loops and calls. A branch is skipped only when its condition is known to be false.
import { UNKNOWN } from '../../base/unknown.ts';
import { copyScope, mergeStates, type Scope, statesOf } from '../shell/scope.ts';
import { hasMark, NONE, summarise, UNKNOWN_VALUE } from '../value.ts';
import { bind, type Given } from './binding.ts';
import { evaluate } from './evaluate.ts';
import { assignVariable, type Closure, type Items, isTrue, type Shell, siteOf, truth, unknownFrom } from './item.ts';
import { applyOperator } from './operators.ts';
import { parsePowerShell } from './parse-statements.ts';
import type { Clause, Node } from './syntax.ts';

const MOST_COPIES = 8;
/** Past this, the remaining turns of a loop are judged as one. */
const BUSY_STEPS = 2000;

export const inScope = (shell: Shell, scope: Scope): Shell => ({ ...shell, context: { ...shell.context, scope } });

/** Makes one state of several, forgetting where they differ, so that nested branches do not multiply the work. */
function collapse(scope: Scope): void {
  const variables = new Map(scope.variables);
  for (const other of scope.others) {
    if (other.cwd !== scope.cwd) scope.cwd = UNKNOWN;
    for (const [name, items] of other.variables) {
      const own = variables.get(name) ?? items;
      variables.set(name, own === items ? items : unknownFrom(own, items));
    }
  }
  Object.assign(scope, { variables, others: NONE });
}

/** Does each piece of work in its own state, and leaves the shell in any of those. Repeated steps are kept once. */
function inEach(tasks: readonly [Scope, (shell: Shell) => Items][], shell: Shell): Items {
  const { process, context } = shell;
  const outputs = new Map<string, Items>();
  const staying: Scope[] = [];
  for (const [state, work] of tasks) {
    process.hasLeft = false;
    const output = work(inScope(shell, state));
    outputs.set(output.map(({ text, from }) => text + from.join()).join('\n'), output);
    if (!process.hasLeft) staying.push(state);
  }
  process.hasLeft = staying.length === 0;
  mergeStates(context.scope, [...new Set([...staying, ...tasks.map(([state]) => state)])]);
  return [...outputs.values()].flat();
}

function inEveryState(work: (shell: Shell) => Items, shell: Shell): Items {
  const {
    process,
    context: { scope, analysis },
  } = shell;
  const { copies } = process;
  if (scope.others.length > 0 && copies * (scope.others.length + 1) > MOST_COPIES) collapse(scope);
  if (scope.others.length === 0) return work(shell);
  const states = [scope, ...scope.others].map((state): Scope => ({ ...state, others: NONE }));
  const start = analysis.steps.length;
  process.copies *= states.length;
  const output = inEach(
    states.map((state) => [state, work]),
    shell,
  );
  process.copies = copies;
  const distinct = new Map(
    analysis.steps.splice(start).map((step) => [JSON.stringify([step, [...(step.run?.env ?? [])]]), step]),
  );
  for (const step of distinct.values()) analysis.steps.push(step);
  return output;
}

export const runStatements = (body: readonly Node[], shell: Shell): Items =>
  body.flatMap((node) => (shell.process.hasLeft ? NONE : inEveryState((each) => evaluate(node, each), shell)));

const runEither = (bodies: readonly (readonly Node[])[], shell: Shell): Items =>
  bodies.length === 1
    ? runStatements(bodies[0] ?? NONE, shell)
    : inEach(
        bodies.map((body) => [copyScope(shell.context.scope), (each) => runStatements(body, each)]),
        shell,
      );

const keepsState = (before: Scope['variables'], scope: Scope): boolean =>
  statesOf(scope).some(
    ({ variables }) =>
      variables !== before && [...before].some(([name, items]) => name !== '$_' && variables.get(name) !== items),
  );

/** Runs the body once for each item, which the variable holds meanwhile. */
export function forEachItem(name: string, items: Items, shell: Shell, body: () => Items): Items {
  const { analysis } = shell.context;
  const outputs: Items[] = [];
  for (const [index, item] of items.entries()) {
    const isBusy = analysis.spent.steps > BUSY_STEPS && index < items.length - 1;
    const rest = items.slice(index, isBusy ? undefined : index);
    const plain = item.type === 'element' ? { text: item.text, from: item.from } : item;
    assignVariable(name, [isBusy ? { ...summarise(rest), from: item.from } : plain], shell);
    if (isBusy) analysis.open(name, shell.context.scope).step.opaque = 'code';
    const before = shell.context.scope.variables;
    outputs.push(body());
    shell.process.hasLeft = false;
    // An unknown item may stand for many, and a later turn sees what the first one changed.
    if (hasMark(item.text) && keepsState(before, shell.context.scope)) body();
    shell.process.hasLeft = false;
    if (isBusy) break;
  }
  return outputs.flat();
}

function runIf(clauses: readonly Clause[], shell: Shell): Items {
  const bodies: Node[][] = [];
  for (const { test, body } of clauses) {
    const holds = test ? isTrue(evaluate(test, shell)) : true;
    if (holds !== false) bodies.push(body);
    if (holds) return runEither(bodies, shell);
  }
  return runEither([...bodies, []], shell);
}

function runSwitch({ subject, mode, clauses }: Extract<Node, { type: 'switch' }>, shell: Shell): Items {
  const operator = mode.includes('-r') ? '-match' : mode.includes('-w') ? '-like' : '-eq';
  const items = evaluate(subject, shell);
  return forEachItem('_', items.length > 0 ? items : [{ text: '', from: NONE }], shell, () => {
    const item = evaluate({ type: 'variable', name: '_' }, shell);
    const results = clauses.map(({ test }) => {
      const value = test && evaluate(test, shell);
      const closure = value?.[0]?.closure;
      return value ? isTrue(closure ? callClosure(closure, shell) : applyOperator(operator, item, value)) : false;
    });
    const bodies = clauses.filter((_, index) => results[index] !== false).map(({ body }) => body);
    const otherwise = clauses.find(({ test }) => !test)?.body ?? [];
    return runEither(results.includes(true) ? bodies : [...bodies, otherwise], shell);
  });
}

export function runControl(node: Node, shell: Shell): Items {
  const { process, context } = shell;
  switch (node.type) {
    case 'if':
      return runIf(node.clauses, shell);
    case 'switch':
      return runSwitch(node, shell);
    case 'chain':
      return [
        evaluate(node.first, shell),
        ...node.rest.map(([operator, next]) => runEither(operator === '&&' ? [[next]] : [[next], []], shell)),
      ].flat();
    case 'foreach':
      return forEachItem(node.name, evaluate(node.items, shell), shell, () => runStatements(node.body, shell));
    case 'loop':
      // The second turn sees what the first one changed.
      return [node.start, node.body, node.body].flatMap((body) => runEither([body, []], shell));
    case 'try': {
      const output = runStatements(node.body, shell);
      process.hasLeft = false;
      assignVariable('_', unknownFrom(), shell);
      return [...output, ...runEither([[], ...node.handlers], shell), ...runStatements(node.last, shell)];
    }
    case 'function': {
      const closure = { block: node.block, source: context.source, origin: context.analysis.origin, file: shell.file };
      const earlier = process.functions.get(node.name)?.filter(({ block }) => block !== node.block) ?? [];
      process.functions.set(node.name, [...earlier.slice(-3), closure]);
      return NONE;
    }
    case 'leave': {
      const output = node.value ? evaluate(node.value, shell) : NONE;
      process.hasLeft = true;
      return node.keyword === 'return' ? output : NONE;
    }
    case 'unread':
      context.analysis.open(siteOf(node, shell).text, context.scope).step.opaque = node.cause;
      return NONE;
    default:
      return unknownFrom();
  }
}

export interface Call {
  args?: readonly Given[];
  input?: Items | undefined;
  /** Its variables end with it, as a function's and a script's do. */
  hasOwnScope?: boolean;
}

function bindParameters({ block }: Closure, { args = NONE, input }: Call, shell: Shell): void {
  const specs = block.parameters.map(({ name, isSwitch }) => ({ names: [name], isSwitch, isPositional: !isSwitch }));
  const { named, rest, isUncertain } = bind(args, specs);
  for (const { name, isSwitch, initial } of block.parameters) {
    const unset = (): Items =>
      isUncertain
        ? unknownFrom()
        : initial
          ? evaluate(initial, shell)
          : isSwitch
            ? truth(false)
            : (input ?? [UNKNOWN_VALUE]);
    assignVariable(name, named.get(name) ?? unset(), shell);
  }
  assignVariable(
    'args',
    rest.map((item) => ({ type: 'element', ...item })),
    shell,
  );
  if (input) assignVariable('input', input, shell);
}

export function callClosure(closure: Closure, outer: Shell, call: Call = {}): Items {
  const { block, source, origin, file } = closure;
  const { process, context } = outer;
  const { scope, analysis } = context;
  // A function that calls itself is followed one level down, where its arguments may differ.
  if (process.running.indexOf(block) !== process.running.lastIndexOf(block)) return unknownFrom();
  const shell = { ...outer, file, context: { ...context, source } };
  const before = scope.variables;
  process.running.push(block);
  const output = analysis.from(origin, () => {
    if (call.args || block.parameters.length > 0) bindParameters(closure, call, shell);
    return block.parts.flatMap(({ name, body }) => {
      const run = (): Items => analysis.nested(() => runStatements(body, shell));
      const items = name === 'process' && call.input ? forEachItem('_', call.input, shell, run) : run();
      process.hasLeft = false;
      return items;
    });
  });
  process.running.pop();
  if (!call.hasOwnScope) return output;
  const states = [scope, ...scope.others].map((state) => {
    const lasting = [...state.variables].filter(
      ([name, items]) => before.get(name) !== items && (name[0] !== '$' || state.variables.has(`^${name}`)),
    );
    return { ...state, others: NONE, variables: lasting.length > 0 ? new Map([...before, ...lasting]) : before };
  });
  mergeStates(scope, states);
  return output;
}

/** Parses code, to be called like a block. */
export function compile(code: string, { context: { analysis }, file }: Shell): Closure {
  analysis.spend('characters', code.length);
  const source = code.includes('\r') ? code.replace(/\r\n?/g, '\n') : code;
  return { block: parsePowerShell(source), source, origin: analysis.origin, file };
}
