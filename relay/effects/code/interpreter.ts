// Goes through a script as Python or Node would, with unknown values where it cannot tell, and runs nothing.
import { isKnown } from '../../base/unknown.ts';
import { NONE } from '../value.ts';
import { callLibrary, type Library } from './library/call.ts';
import { memberOf, setMember } from './members.ts';
import type { Modules } from './modules.ts';
import { operate, truthOf } from './operators.ts';
import { PathsTaken } from './paths-taken.ts';
import type { ScriptProcess } from './script-process.ts';
import type { CallSyntax, Entry, Syntax } from './syntax.ts';
import {
  answer,
  type Bag,
  bag,
  type Closure,
  constant,
  either,
  forEachChoice,
  foreign,
  isExact,
  isNull,
  itemsOf,
  knownText,
  type List,
  list,
  NULL,
  optionsOf,
  SOMETHING,
  sourcesOf,
  type Thing,
  text,
  textOf,
  type Variables,
} from './things.ts';

type Of<Kind extends Syntax['is']> = Extract<Syntax, { is: Kind }>;
type Declares = Of<'assign'>['declares'];

interface Frame {
  closure: Closure;
  returned: Thing[];
  yielded: List | undefined;
}

/** What one node of syntax costs, in the characters that a call may expand to. */
const NODE_COST = 24;
/** Past this many nodes, a counting loop or a recursive function is gone through once. */
const UNHURRIED_NODES = 40_000;
const MOST_COUNTED_TURNS = 24;
const MOST_RECURSION = 8;
const DEEPEST_CALLS = 48;

export class Interpreter {
  readonly isPython: boolean;
  readonly process: ScriptProcess;
  readonly library: Library;
  readonly modules: Modules;
  readonly paths = new PathsTaken();
  /** Library names that hold state, such as `sys.argv`. */
  readonly globals = new Map<string, Thing>();
  /** What runs after the last statement: the command that the arguments choose. */
  readonly atEnd: (() => void)[] = [];
  readonly #frames: Frame[] = [];
  readonly #results = new WeakMap<object, Map<Syntax, Map<string, Thing>>>();
  #nodes = 0;

  constructor(isPython: boolean, process: ScriptProcess, library: Library, modules: (own: Interpreter) => Modules) {
    this.isPython = isPython;
    this.process = process;
    this.library = library;
    this.modules = modules(this);
  }

  get #isUnhurried(): boolean {
    return this.#nodes < UNHURRIED_NODES;
  }

  spend(nodes: number): void {
    this.#nodes += nodes;
    this.process.analysis.spend('expansion', nodes * NODE_COST);
  }

  truth(thing: Thing): boolean | undefined {
    return truthOf(thing, this.isPython);
  }

  /** A name that belongs to the language or to a library. */
  global(spelt: string, from: readonly string[] = NONE): Thing {
    const name = this.library.canonical(spelt);
    const known = this.globals.get(name) ?? this.library.values.get(name)?.(this);
    if (known) this.globals.set(name, known);
    return known ?? foreign(name, from);
  }

  run(node: Syntax, scope: Variables): Thing {
    this.spend(1);
    switch (node.is) {
      case 'value':
        return typeof node.value === 'string' ? text(node.value) : constant(node.value);
      case 'name':
        return this.#holder(node.name, scope)?.values.get(node.name) ?? this.global(node.name);
      case 'template':
        return forEachChoice(this.#items(node.parts, scope).items, (parts) =>
          text(parts.map(textOf).join(''), sourcesOf(parts)),
        );
      case 'list':
        return this.#items(node.items, scope);
      case 'object':
        return this.#object(node.entries, scope);
      case 'member':
        return memberOf(this, this.run(node.object, scope), this.run(node.key, scope), node.isIndex);
      case 'call':
        return this.#call(node, scope);
      case 'operator':
        return this.#operator(node, scope);
      case 'assign': {
        const value = this.run(node.value, scope);
        this.#assign(node.target, value, scope, node.declares);
        return value;
      }
      case 'function':
        return { kind: 'function', syntax: node, scope: scope.kind === 'class' ? (scope.parent ?? scope) : scope };
      case 'class':
        return this.#class(node, scope);
      case 'decorated': {
        const decorators = node.decorators.map((decorator) => this.run(decorator, scope));
        return this.library.decorate(this, this.run(node.value, scope), decorators);
      }
      case 'import':
        this.process.at(scope.unit, node.start, node.start);
        return this.modules.load(node.module, scope.unit);
      case 'block':
        return this.#block(node, scope);
      case 'if':
        return this.#choose(
          this.run(node.test, scope),
          () => this.run(node.yes, scope),
          () => this.run(node.no, scope),
        );
      default:
        this.#statement(node, scope);
        return SOMETHING;
    }
  }

  #statement(node: Syntax, scope: Variables): void {
    const frame = this.#frames.at(-1);
    if (node.is === 'each') this.#each(node, scope);
    else if (node.is === 'while') this.#while(node, scope);
    else if (node.is === 'try') this.#try(node, scope);
    else if (node.is === 'outer') scope.outer = [...(scope.outer ?? NONE), ...node.names];
    else if (node.is === 'yield' && frame) {
      frame.yielded ??= list([], true);
      frame.yielded.items.push(...this.#items([node.value], scope).items);
    } else if (node.is === 'leave') {
      const value = this.run(node.value, scope);
      if (node.how === 'return') frame?.returned.push(value);
      this.paths.departure ??= node.how;
    }
  }

  #holder(name: string, scope: Variables | undefined): Variables | undefined {
    let holder = scope;
    while (holder && !holder.values.has(name)) holder = holder.parent;
    return holder;
  }

  #items(nodes: readonly Syntax[], scope: Variables): List {
    const result = list([]);
    for (const node of nodes) {
      const value = this.run(node.is === 'spread' ? node.value : node, scope);
      const items = node.is === 'spread' ? itemsOf(value) : [value];
      this.spend(items.length - 1);
      result.items.push(...items);
      result.isOpen ||= node.is === 'spread' && !isExact(value);
    }
    return result;
  }

  #object(entries: readonly Entry[], scope: Variables): Bag {
    const result = bag();
    for (const [keySyntax, valueSyntax] of entries) {
      const key = keySyntax && knownText(this.run(keySyntax, scope));
      const value = this.run(valueSyntax, scope);
      if (key !== undefined) result.fields.set(key, value);
      else result.isOpen ||= keySyntax !== undefined || !isExact(value);
      if (!keySyntax && value.kind === 'object')
        for (const [name, field] of value.fields) result.fields.set(name, field);
    }
    return result;
  }

  #assign(target: Syntax, value: Thing, scope: Variables, declares: Declares): void {
    if (target.is === 'name') this.paths.set(this.#home(target.name, scope, declares).values, target.name, value);
    else if (target.is === 'member')
      setMember(this, this.run(target.object, scope), this.run(target.key, scope), value);
    else if (target.is === 'default') {
      const chosen = optionsOf(value).map((option) =>
        isNull(option) || isVariable(option) ? this.run(target.value, scope) : option,
      );
      this.#assign(target.target, either(chosen), scope, declares);
    } else if (target.is === 'list') {
      for (const [index, item] of target.items.entries()) {
        if (item.is === 'spread')
          this.#assign(
            item.value,
            value.kind === 'list' ? list(value.items.slice(index), value.isOpen) : value,
            scope,
            declares,
          );
        else this.#assign(item, memberOf(this, value, constant(index), true), scope, declares);
      }
    } else if (target.is === 'object') {
      for (const [key, item] of target.entries)
        this.#assign(item, key ? memberOf(this, value, this.run(key, scope), false) : value, scope, declares);
    }
  }

  /** The scope that an assignment goes to. */
  #home(name: string, scope: Variables, declares: Declares): Variables {
    if (declares === 'block') return scope;
    if (declares === 'function')
      return scope.kind === 'block' && scope.parent ? this.#home(name, scope.parent, declares) : scope;
    if (this.isPython && !scope.outer?.includes(name)) return scope;
    let top = scope;
    while (top.parent) top = top.parent;
    return this.#holder(name, this.isPython ? scope.parent : scope) ?? top;
  }

  #choose(test: Thing, yes: () => Thing, no: () => Thing): Thing {
    const truth = this.truth(test);
    if (truth !== undefined) return truth ? yes() : no();
    const results: Thing[] = [];
    this.paths.anyOf([() => results.push(yes()), () => results.push(no())]);
    return either(results);
  }

  #operator({ operator, operands }: Of<'operator'>, scope: Variables): Thing {
    const [first, second] = operands;
    if (first && second && (operator === 'and' || operator === 'or' || operator === '??')) {
      const left = this.run(first, scope);
      const right = (): Thing => this.run(second, scope);
      const leftIf = (truth: boolean): Thing =>
        either(optionsOf(left).filter((option) => this.truth(option) !== !truth));
      if (operator === 'and')
        return this.#choose(left, right, () => (this.truth(left) === false ? left : constant(false)));
      // As in the shell, a variable that the call does not set is taken to have its default.
      if (isVariable(left)) return forEachChoice([right()], ([one]) => (one?.kind === 'text' ? one : SOMETHING));
      if (operator === 'or') return this.#choose(left, () => leftIf(true), right);
      const isSet = forEachChoice([left], ([one]) => (one?.kind === 'foreign' ? one : constant(!isNull(one))));
      return this.#choose(isSet, () => either(optionsOf(left).filter((option) => !isNull(option))), right);
    }
    const values = operands.map((operand) => this.run(operand, scope));
    const [value = SOMETHING] = values;
    if (operator === 'not') return answer(this.truth(value) === undefined ? undefined : !this.truth(value));
    if (operator === 'import all') this.modules.importAll(value, scope);
    const result = forEachChoice(values, (chosen) => operate(operator, chosen));
    if (result.kind === 'list') this.spend(result.items.length);
    return result;
  }

  #block({ body, hasScope, endsAtBreak }: Of<'block'>, outer: Variables): Thing {
    const scope: Variables = hasScope
      ? { kind: 'block', values: this.paths.noteNew(new Map()), parent: outer, unit: outer.unit }
      : outer;
    let last: Thing = NULL;
    for (const node of body) {
      if (this.paths.departure) break;
      last = this.run(node, scope);
    }
    if (endsAtBreak && this.paths.departure === 'break') this.paths.departure = undefined;
    return last;
  }

  /** Runs a loop's body once, and says whether the loop goes on. */
  #turn(body: Syntax, scope: Variables): boolean {
    this.run(body, scope);
    const { departure } = this.paths;
    if (departure === 'break' || departure === 'continue') this.paths.departure = undefined;
    return departure === undefined || departure === 'continue';
  }

  #each({ target, source, body }: Of<'each'>, scope: Variables): void {
    const collection = this.run(source, scope);
    const isSure = isExact(collection);
    // The body may add to the list, as a walk of folders does.
    const items = itemsOf(collection);
    const most = items.length + MOST_COUNTED_TURNS;
    for (let index = 0; index < Math.min(items.length, most); index++) {
      const item = items[index] ?? SOMETHING;
      const turn = (): boolean => {
        this.#assign(target, item, scope, this.isPython ? undefined : 'block');
        return this.#turn(body, scope);
      };
      if (isSure) {
        if (!turn()) return;
      } else if (item.kind === 'foreign') this.paths.repeatedly(turn, this.#isUnhurried);
      else this.paths.perhaps(turn);
    }
  }

  #while({ test, body, step }: Of<'while'>, scope: Variables): void {
    const turn = (): boolean => {
      const goesOn = this.#turn(body, scope);
      if (goesOn) this.run(step, scope);
      return goesOn;
    };
    for (let turns = 0; ; turns++) {
      const truth = this.truth(this.run(test, scope));
      if (truth === false) return;
      if (!truth || test.is === 'value' || turns === MOST_COUNTED_TURNS || !this.#isUnhurried) break;
      if (!turn()) return;
    }
    this.paths.repeatedly(turn, this.#isUnhurried);
  }

  #try({ body, handlers, last }: Of<'try'>, scope: Variables): void {
    const { paths } = this;
    this.run(body, scope);
    const afterBody = paths.departure;
    const unharmed = (): void => {
      paths.departure = afterBody;
    };
    if (handlers.length > 0) paths.anyOf([unharmed, ...handlers.map((handler) => () => this.run(handler, scope))]);
    const { departure } = paths;
    paths.departure = undefined;
    this.run(last, scope);
    paths.departure ??= departure;
  }

  #class({ parents, body }: Of<'class'>, scope: Variables): Bag {
    const own: Bag = {
      ...bag(),
      parents: parents.map((parent) => this.run(parent, scope)),
      isClass: true,
      isOpen: true,
    };
    this.run(body, { kind: 'class', values: own.fields, parent: scope, unit: scope.unit });
    for (const [name, field] of own.fields)
      if (field.kind === 'function') own.fields.set(name, { ...field, owner: own });
    return own;
  }

  #call(node: CallSyntax, scope: Variables): Thing {
    const callee = this.run(node.callee, scope);
    const { items } = this.#items(node.args, scope);
    const keywords = node.keywords.length > 0 ? this.#object(node.keywords, scope) : undefined;
    if (this.paths.departure) return SOMETHING;
    this.process.at(scope.unit, node.start, node.end);
    return this.call(callee, items, keywords, scope);
  }

  call(callee: Thing, args: readonly Thing[], keywords?: Bag, scope?: Variables): Thing {
    if (callee.kind === 'function') return this.#enterOnce(callee, args, keywords);
    if (callee.kind === 'foreign') return callLibrary(this, callee, args, keywords, scope);
    if (callee.kind === 'object' && callee.isClass) return this.#construct(callee, args, keywords);
    if (callee.kind !== 'either') return callLibrary(this, SOMETHING, args, keywords, scope);
    const results: Thing[] = [];
    this.paths.anyOf(callee.options.map((option) => () => results.push(this.call(option, args, keywords, scope))));
    return either(results);
  }

  #construct(kind: Bag, args: readonly Thing[], keywords: Bag | undefined): Thing {
    const made: Bag = { ...bag(NONE, true), parents: [kind] };
    this.paths.noteNew(made.fields);
    const method = (name: string): Thing => memberOf(this, made, text(name), false);
    const start = method(this.isPython ? '__init__' : 'constructor');
    if (start.kind === 'function') {
      this.call(start, args, keywords);
      return made;
    }
    // A data class takes its fields in order.
    const names = [...kind.fields].filter(([, field]) => field.kind !== 'function').map(([name]) => name);
    if (this.isPython) for (const [index, value] of args.entries()) made.fields.set(names[index] ?? '', value);
    for (const [name, value] of keywords?.fields ?? NONE) made.fields.set(name, value);
    const finish = method('__post_init__');
    if (finish.kind === 'function') this.call(finish, NONE);
    return made;
  }

  /** A long script does not go through a function again with the same plain arguments. */
  #enterOnce(closure: Closure, args: readonly Thing[], keywords: Bag | undefined): Thing {
    const given = [...args, ...(keywords?.fields.values() ?? NONE)].flatMap(optionsOf);
    const isPlain = given.every(({ kind }) => kind === 'text' || kind === 'constant' || kind === 'foreign');
    if (this.#isUnhurried || !isPlain) return this.#enter(closure, args, keywords);
    const spelt = given.map((one) => (one.kind === 'constant' ? one.value : textOf(one)));
    const key = JSON.stringify([this.process.cwd, [...(keywords?.fields.keys() ?? NONE)], spelt]);
    const owner = closure.self ?? closure.scope;
    const functions = this.#results.get(owner) ?? new Map<Syntax, Map<string, Thing>>();
    const results = functions.get(closure.syntax) ?? new Map<string, Thing>();
    this.#results.set(owner, functions.set(closure.syntax, results));
    const result = results.get(key) ?? this.#enter(closure, args, keywords);
    results.set(key, result);
    return result;
  }

  #enter(closure: Closure, args: readonly Thing[], keywords: Bag | undefined): Thing {
    const { syntax, self, owner } = closure;
    const depth = this.#frames.filter((frame) => frame.closure.syntax === syntax).length;
    // Recursion is followed while it goes down a known path, as a walk of folders does.
    const goesDown = this.#isUnhurried && args.some((value) => value.kind === 'text' && isKnown(value.text));
    if (depth >= (goesDown ? MOST_RECURSION : 1)) return SOMETHING;
    if (this.#frames.length >= DEEPEST_CALLS) return this.process.giveUp('file');
    const scope: Variables = {
      kind: 'function',
      values: this.paths.noteNew(new Map()),
      parent: closure.scope,
      unit: closure.scope.unit,
    };
    const takesSelf = self && syntax.role !== 'plain';
    if (self && (takesSelf || owner) && !this.isPython) scope.values.set('this', self);
    if (self && owner)
      scope.values.set('super', { kind: 'foreign', name: 'super', self, made: owner.parents, from: NONE });
    const frame: Frame = { closure, returned: [], yielded: undefined };
    this.#frames.push(frame);
    try {
      this.process.within(scope.unit, () => {
        this.#bind(closure, takesSelf && this.isPython ? [self, ...args] : args, keywords, scope);
        this.run(syntax.body, scope);
      });
    } finally {
      this.#frames.pop();
    }
    const { departure } = this.paths;
    // A function that returns on some path does not end the program, whatever its last statement does.
    if (departure === 'return' || frame.returned.length > 0 || frame.yielded) this.paths.departure = undefined;
    return frame.yielded ?? either(departure ? frame.returned : [...frame.returned, NULL]);
  }

  #bind({ syntax }: Closure, args: readonly Thing[], keywords: Bag | undefined, scope: Variables): void {
    const pending = [...args];
    const unused = bag(keywords?.fields, keywords?.isOpen);
    // A library calls back with any number of unknown arguments.
    const last = args.at(-1);
    const absent = last?.kind === 'foreign' && last.name === 'arguments' ? last : unused.isOpen ? SOMETHING : NULL;
    for (const { target, gathers } of syntax.parameters) {
      const plain = target.is === 'default' ? target.target : target;
      const name = plain.is === 'name' ? plain.name : '';
      if (gathers)
        this.#assign(
          target,
          gathers === 'keywords' ? unused : list(pending.splice(0), absent !== NULL),
          scope,
          'block',
        );
      else this.#assign(target, unused.fields.get(name) ?? pending.shift() ?? absent, scope, 'block');
      unused.fields.delete(name);
    }
  }
}

/** An environment variable that the call does not set. */
const isVariable = (thing: Thing): boolean => thing.kind === 'foreign' && thing.name === 'variable';
