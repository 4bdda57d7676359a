// Strings, lists and dictionaries. The two languages seldom give one name two meanings, so they share these.
import { RE2JS } from 're2js';
import { UNKNOWN } from '../../../base/unknown.ts';
import { hasMark, NAME, NONE } from '../../value.ts';
import { memberOf, setMember } from '../members.ts';
import { contains, isEqual } from '../operators.ts';
import {
  answer,
  bag,
  constant,
  either,
  forEachChoice,
  isExact,
  isNull,
  itemsOf,
  knownText,
  list,
  NULL,
  numberOf,
  optionsOf,
  SOMETHING,
  sourcesOf,
  type Thing,
  text,
  textOf,
  unknownFrom,
} from '../things.ts';
import { type Call, fieldIn, type Handler, type Handlers } from './call.ts';

const LONGEST_PATTERN = 200;
const LONGEST_JSON = 65_536;

export function fromJson(json: string | undefined): Thing {
  try {
    if (json === undefined || json.length > LONGEST_JSON) return SOMETHING;
    return JSON.parse(json, (_, value): Thing => {
      if (typeof value === 'string') return text(value);
      if (Array.isArray(value)) return list(value);
      return value && typeof value === 'object' ? bag(Object.entries(value)) : constant(value);
    });
  } catch {
    return SOMETHING;
  }
}

/** Whether a script's regular expression is found in known text. RE2 cannot be made to hang. */
export function search({ machine }: Call, pattern: string | undefined, subject: Thing | undefined, flags = ''): Thing {
  const known = knownText(subject);
  if (pattern === undefined || known === undefined || pattern.length > LONGEST_PATTERN) return unknownFrom([subject]);
  machine.spend(pattern.length);
  try {
    const isFound = RE2JS.compile(flags ? `(?${flags})${pattern}` : pattern)
      .matcher(known)
      .find();
    return isFound ? { ...bag([['', NULL]], true), missing: () => SOMETHING } : NULL;
  } catch {
    return SOMETHING;
  }
}

export const first: Handler = ({ args }) => args[0] ?? SOMETHING;
const same: Handler = ({ self }) => self;
export const shellQuoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
const changed =
  (change: (value: string, call: Call) => string): Handler =>
  (call) =>
    text(change(textOf(call.self), call), sourcesOf([call.self, ...call.args]));

function hasAffix(atStart: boolean): Handler {
  return ({ self, args: [affix] }) => {
    const whole = textOf(self);
    const answers = (affix?.kind === 'list' ? affix.items : [affix]).map((one) => {
      const part = knownText(one);
      if (part === undefined) return undefined;
      const end = atStart ? whole.slice(0, part.length) : whole.slice(-part.length);
      return hasMark(end) ? undefined : end === part || part === '';
    });
    return answer(answers.includes(true) || (answers.includes(undefined) ? undefined : false));
  };
}

function trimmed(value: string, { name, args }: Call): string {
  const characters = isNull(args[0]) ? ' \t\r\n' : textOf(args[0]);
  let [start, end] = [0, value.length];
  while (!/rstrip|End/.test(name) && start < end && characters.includes(value.charAt(start))) start++;
  while (!/lstrip|Start/.test(name) && start < end && characters.includes(value.charAt(end - 1))) end--;
  return value.slice(start, end);
}

const slice: Handler = ({ self, args }) => {
  const [start, end] = args.map(numberOf);
  const isKnownRange = args.length < 3 && args.every((bound) => isNull(bound) || numberOf(bound) !== undefined);
  if (self.kind === 'list')
    return isKnownRange ? list(self.items.slice(start, end), self.isOpen) : list([...self.items], true);
  return isKnownRange && knownText(self) !== undefined ? text(textOf(self).slice(start, end)) : unknownFrom([self]);
};

const joined = (items: Thing | undefined, separator: string): Thing =>
  forEachChoice(itemsOf(items), (parts) => text(parts.map(textOf).join(separator), sourcesOf(parts)));

/** Calls a function with each item. */
export function mapped({ machine }: Call, work: Thing | undefined, collection: Thing | undefined): Thing[] {
  return [...itemsOf(collection)].map((item, index) => {
    let result: Thing = SOMETHING;
    const args = machine.isPython ? [item] : [item, isExact(collection) ? constant(index) : SOMETHING];
    const turn = (): void => {
      result = machine.call(work ?? SOMETHING, args);
    };
    if (isExact(collection) && !machine.paths.departure) turn();
    else if (!machine.paths.departure) machine.paths.perhaps(turn);
    return result;
  });
}

export function filtered(call: Call, test: Thing | undefined, collection: Thing | undefined): Thing {
  const items = itemsOf(collection);
  const truths = (isNull(test) ? items : mapped(call, test, collection)).map((result) => call.machine.truth(result));
  return list(
    items.filter((_, index) => truths[index] !== false),
    !isExact(collection) || truths.includes(undefined),
  );
}

/** `decisive` is true for "any" and false for "all". */
export function quantified({ machine }: Call, results: readonly Thing[], decisive: boolean, isSure = true): Thing {
  const truths = results.map((result) => machine.truth(result));
  if (truths.includes(decisive)) return answer(isSure ? decisive : undefined);
  return answer(truths.includes(undefined) ? undefined : !decisive);
}

const pairs = (object: Thing | undefined): Thing =>
  object?.kind === 'object'
    ? list(
        [...object.fields].map(([key, value]) => list([text(key), value])),
        object.isOpen,
      )
    : unknownFrom([object]);
const values = (object: Thing | undefined): Thing =>
  object?.kind === 'object' ? list([...object.fields.values()], object.isOpen) : unknownFrom([object]);
export const copied = (collection: Thing | undefined): Thing =>
  isNull(collection) ? list([]) : list([...itemsOf(collection)], !isExact(collection));
export const numbered = (collection: Thing | undefined, isSure: boolean): Thing =>
  list(
    itemsOf(collection).map((item, index) => list([isSure ? constant(index) : SOMETHING, item])),
    !isExact(collection),
  );

function add({ self, machine }: Call, items: readonly Thing[], at?: number): Thing {
  if (self.kind !== 'list') return SOMETHING;
  machine.spend(items.length);
  self.items.splice(at ?? self.items.length, 0, ...items);
  self.isOpen = true;
  return NULL;
}

function merge(call: Call, target: Thing, sources: readonly (Thing | undefined)[]): Thing {
  for (const source of sources) {
    if (isNull(source)) continue;
    for (const pair of itemsOf(source?.kind === 'object' ? pairs(source) : source)) {
      const [key = SOMETHING, value = pair] = pair.kind === 'list' ? pair.items : NONE;
      call.machine.spend(1);
      setMember(call.machine, target, key, value);
    }
  }
  return target;
}

const lookUp: Handler = (call) => {
  const { self, machine, process } = call;
  const [key = SOMETHING, fallback] = call.args;
  const name = knownText(key);
  if (self.kind !== 'object') return SOMETHING;
  if (name === undefined) return either([memberOf(machine, self, key, true), fallback ?? NULL]);
  if (self === process.environment)
    return self.fields.get(name) ?? (isNull(fallback) ? memberOf(machine, self, key, true) : fallback);
  return self.fields.get(name) ?? (self.isOpen ? either([SOMETHING, fallback ?? NULL]) : (fallback ?? NULL));
};

export const getVariable: Handler = (call) =>
  lookUp({
    ...call,
    self: call.process.environment,
    args: [...call.args, ...(call.keywords?.fields.values() ?? NONE)],
  });

export const common: Handlers = {
  'text.{toString,decode,encode,read,valueOf,normalize} list.{reverse,sort,values,toSorted,toReversed,copy} object.{copy,quiet,nothrow}':
    same,
  'object.{text,toString}': ({ self }) => text(textOf(self), sourcesOf([self])),
  'text.{strip,lstrip,rstrip,trim,trimStart,trimEnd}': changed(trimmed),
  'text.{lower,toLowerCase}': changed((value) => value.toLowerCase()),
  'text.{upper,toUpperCase}': changed((value) => value.toUpperCase()),
  'text.{zfill,padStart}': changed(() => NAME),
  'text.concat': changed((value, { args }) => value + args.map(textOf).join('')),
  'text.removesuffix': changed((value, { args }) =>
    value.endsWith(textOf(args[0])) ? value.slice(0, value.length - textOf(args[0]).length) : value,
  ),
  'text.removeprefix': changed((value, { args }) =>
    value.startsWith(textOf(args[0])) ? value.slice(textOf(args[0]).length) : value,
  ),
  'text.{replace,replaceAll}': ({ self, args: [old, fresh], name, machine }) => {
    const sought = knownText(old);
    if (sought === undefined || fresh?.kind !== 'text') return undefined;
    machine.spend((textOf(self).length * (1 + fresh.text.length)) >> 10);
    const replace = machine.isPython || name.endsWith('All') ? 'replaceAll' : 'replace';
    return text(
      textOf(self)[replace](sought, () => fresh.text),
      sourcesOf([self, fresh]),
    );
  },
  'text.format': changed((value, { args, keywords }) => {
    let next = 0;
    return value.replace(/\{\{|\}\}|\{(\w*)([^{}]*)\}/g, (whole, key: string | undefined, form: string) => {
      if (key === undefined) return whole.charAt(0);
      const given = args[key === '' ? next++ : Number(key)] ?? fieldIn([keywords], key);
      return form ? UNKNOWN : textOf(given);
    });
  }),
  'text.{startswith,startsWith}': hasAffix(true),
  'text.{endswith,endsWith}': hasAffix(false),
  'text.{split,splitlines}': ({ self, args: [separator, most], name, machine }) => {
    const by = name.endsWith('lines') ? '\n' : isNull(separator) ? /\s+/ : knownText(separator);
    if (by === undefined || most) return undefined;
    const pieces = textOf(self).split(by);
    machine.spend(pieces.length);
    const kept = separator ? pieces : pieces.filter(Boolean);
    return list(
      kept.map((piece) => text(piece, sourcesOf([self]))),
      hasMark(textOf(self)),
    );
  },
  'text.join': ({ self, args }) => joined(args[0], textOf(self)),
  'list.join': ({ self, args }) => joined(self, args[0] ? textOf(args[0]) : ','),
  'text.{slice,substring} list.slice': slice,
  '{text,list}.includes {list,object}.has': ({ self, args }) => answer(contains(self, args[0] ?? SOMETHING)),
  'list.{indexOf,index}': ({ self, args }) => {
    const answers = itemsOf(self).map((item) => isEqual(item, args[0] ?? SOMETHING));
    return isExact(self) && !answers.includes(undefined) ? constant(answers.indexOf(true)) : SOMETHING;
  },
  'list.at': ({ self, args, machine }) => memberOf(machine, self, args[0] ?? SOMETHING, true),
  'list.{append,push,add}': (call) => add(call, call.args),
  'list.{extend,update}': (call) => add(call, itemsOf(call.args[0])),
  'list.unshift': (call) => add(call, call.args, 0),
  'list.insert': (call) => add(call, call.args.slice(1), numberOf(call.args[0])),
  'list.{pop,shift,popleft}': ({ self, name, args, machine }) => {
    if (self.kind !== 'list') return SOMETHING;
    if (self.isOpen || machine.paths.isInDoubt) {
      self.isOpen = true;
      return either(self.items);
    }
    return self.items.splice(name === 'list.pop' ? (numberOf(args[0]) ?? -1) : 0, 1)[0] ?? NULL;
  },
  'list.{remove,discard,clear,delete,splice}': (call) => add(call, NONE) && SOMETHING,
  'list.concat': ({ self, args }) => {
    const parts = [self, ...args];
    return list(
      parts.flatMap((part) => (part.kind === 'text' ? part : itemsOf(part))),
      !parts.every((part) => part.kind === 'text' || isExact(part)),
    );
  },
  'list.{map,forEach}': (call) => list(mapped(call, call.args[0], call.self), !isExact(call.self)),
  'list.{flatMap,flat}': (call) => {
    const results = call.name === 'list.flat' ? itemsOf(call.self) : mapped(call, call.args[0], call.self);
    return list(
      results.flatMap(optionsOf).flatMap((item) => (item.kind === 'list' ? item.items : item)),
      true,
    );
  },
  'list.filter': (call) => filtered(call, call.args[0], call.self),
  'list.{find,findLast}': (call) => {
    const found = filtered(call, call.args[0], call.self);
    return isExact(found)
      ? (itemsOf(found).at(call.name === 'list.find' ? 0 : -1) ?? NULL)
      : either([...itemsOf(found), NULL]);
  },
  'list.{some,every}': (call) =>
    quantified(call, mapped(call, call.args[0], call.self), call.name === 'list.some', isExact(call.self)),
  'list.reduce': ({ self, args: [work = SOMETHING, start = SOMETHING], machine }) =>
    [...itemsOf(self)].reduce((sum, item) => machine.call(work, [sum, item, SOMETHING]), start),
  'list.entries': ({ self }) => numbered(self, isExact(self)),
  'object.{get,pop}': lookUp,
  'object.{set,setdefault}': ({ self, args: [key = SOMETHING, value = NULL], machine, name }) => {
    const kept = (name === 'object.setdefault' && fieldIn([self], textOf(key))) || value;
    setMember(machine, self, key, kept);
    return kept;
  },
  'object.update': (call) => merge(call, call.self, [...call.args, call.keywords]),
  'object.{items,entries}': ({ self }) => pairs(self),
  'object.keys': ({ self }) => copied(self),
  'object.values': ({ self }) => values(self),
  'Object.entries': ({ args }) => pairs(args[0]),
  'Object.values': ({ args }) => values(args[0]),
  'Object.keys': ({ args: [object] }) => (object?.kind === 'object' ? copied(object) : unknownFrom([object])),
  'Object.assign': (call) => merge(call, call.args[0] ?? SOMETHING, call.args.slice(1)),
  'dict Map Object.fromEntries': (call) => merge(call, bag(), [...call.args, call.keywords]),
  'str String os.{fspath,fsdecode}': ({ args }) => text(textOf(args[0]), sourcesOf(args)),
  'bool Boolean': ({ args, machine }) => answer(machine.truth(args[0] ?? NULL)),
  'json.loads JSON.parse': ({ args }) =>
    args[0]?.kind === 'text' && knownText(args[0]) ? fromJson(args[0].text) : undefined,
  'print pprint.pprint console.{log,error,info,warn,dir,table} {sys,process}.{stdout,stderr}.write *.{info,debug,warning,echo}':
    ({ args, process }) => {
      process.noteShown(sourcesOf(args));
      return NULL;
    },
  'sys.exit exit quit os._exit process.exit Deno.exit': ({ machine }) => {
    machine.paths.departure = 'exit';
    return NULL;
  },
  // A time or a random id is part of one name, and never a path of its own.
  'time.{time,strftime} *.{strftime,isoformat,toISOString} Date.now uuid.uuid4 crypto.randomUUID os.getpid': () =>
    text(NAME),
  'eval exec vm.{runInThisContext,runInNewContext} Function': ({ args, process, machine, scope, name }) => {
    const code = name === 'Function' ? args.at(-1) : args[0];
    const file = code?.kind === 'foreign' && code.name === 'content' ? knownText(code.made?.[0]) : undefined;
    if (file) return machine.modules.runPath(file);
    const source = textOf(code);
    if (!scope || hasMark(source.trim().charAt(0))) return process.runUnknown(sourcesOf([code]));
    process.locate();
    return process.analysis.nested(() => machine.modules.runCode(source, { ...scope }, false));
  },
};
