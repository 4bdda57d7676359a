// Fields, items and methods.
import { posix } from 'node:path';
import { hasMark, NONE, plainUnknowns } from '../value.ts';
import type { Interpreter } from './interpreter.ts';
import {
  type Bag,
  constant,
  either,
  type Foreign,
  forEachChoice,
  foreign,
  isExact,
  knownText,
  type List,
  list,
  NULL,
  numberOf,
  optionsOf,
  pathThing,
  type Single,
  SOMETHING,
  sourcesOf,
  type Text,
  type Thing,
  text,
  textOf,
  unknownFrom,
} from './things.ts';

const LONGEST_NAME = 120;

const method = (type: string, name: string, self: Thing): Foreign => ({ ...foreign(`${type}.${name}`), self });

export const parentOf = (path: string): string => (path.includes('/') || !hasMark(path) ? posix.dirname(path) : path);

function pathMember(path: Text, name: string): Thing {
  const { base, name: stem, ext } = posix.parse(path.text);
  if (name === 'parent' || name === 'parentPath') return pathThing(parentOf(path.text));
  if (name === 'name') return text(base);
  if (name === 'path') return text(path.text);
  if (name === 'stem') return text(stem);
  if (name === 'suffix') return hasMark(ext || base) ? SOMETHING : text(ext);
  if (name === 'parts')
    return list(
      path.text.split('/').map((part) => text(part || '/')),
      hasMark(path.text),
    );
  if (name !== 'parents') return method('Path', name, path);
  const parents: Thing[] = [];
  for (let at = path.text; at !== parentOf(at); at = parentOf(at)) parents.push(pathThing(parentOf(at)));
  return list(parents, hasMark(path.text));
}

function itemOf({ items, isOpen }: List, key: Single): Thing {
  const index = numberOf(key) ?? Number(knownText(key));
  if (Number.isNaN(index)) return either(items);
  return items.at(index) ?? (isOpen ? SOMETHING : NULL);
}

function inherited(parents: readonly Thing[], name: string): Thing | undefined {
  for (const parent of parents) {
    const found = parent.kind === 'object' ? (parent.fields.get(name) ?? inherited(parent.parents, name)) : undefined;
    if (found) return found;
  }
  return undefined;
}

function bound(machine: Interpreter, field: Thing, self: Thing): Thing {
  if (field.kind !== 'function') return field;
  const [first] = field.syntax.parameters;
  // In Python, `Class.method(instance)` names its own object, and a class method does not.
  const isUnbound =
    self.kind === 'object' && self.isClass && first?.target.is === 'name' && first.target.name === 'self';
  if (field.self || isUnbound || (machine.isPython && !field.owner)) return field;
  return field.syntax.role === 'getter' ? machine.call({ ...field, self }, NONE) : { ...field, self };
}

function fieldOf(machine: Interpreter, object: Bag, name: string, isIndex: boolean): Thing {
  const isDictionary = object.parents.length === 0 && !object.missing;
  // In Python, `d.items` is the method even if there is such a key.
  if (
    !isIndex &&
    isDictionary &&
    machine.library.has(`object.${name}`) &&
    (machine.isPython || !object.fields.has(name))
  )
    return method('object', name, object);
  const field = object.fields.get(name) ?? inherited(object.parents, name);
  if (field) return bound(machine, field, object);
  if (object === machine.process.environment) return foreign('variable');
  if (object.missing) return object.missing(name);
  // A thread's `start` calls its `run`.
  const run = name === 'start' ? inherited(object.parents, 'run') : undefined;
  if (run) return bound(machine, run, object);
  return isExact(object) && !machine.isPython && name !== 'size' ? NULL : unknownFrom([object]);
}

function foreignMember(machine: Interpreter, object: Foreign, name: string): Thing {
  if (object.name === 'super') {
    const found = inherited(object.made ?? NONE, name);
    return found ? bound(machine, found, object.self ?? SOMETHING) : SOMETHING;
  }
  if (object.name === 'file' && name === 'name') return object.made?.[0] ?? SOMETHING;
  const found = machine.global(`${object.name.length > LONGEST_NAME ? '' : object.name}.${name}`, object.from);
  if (found.kind !== 'foreign') return found;
  return { ...found, self: object, made: object.made };
}

function singleMember(machine: Interpreter, object: Single, key: Single, isIndex: boolean): Thing {
  const name = key.kind === 'text' ? knownText(key) : undefined;
  if (object.kind !== 'object' && (name === 'then' || name === 'catch' || name === 'finally'))
    return method('promise', name, object);
  switch (object.kind) {
    case 'list':
      if (name === 'length' || name === 'size') return object.isOpen ? SOMETHING : constant(object.items.length);
      return name === undefined || /^\d+$/.test(name) ? itemOf(object, key) : method('list', name, object);
    case 'text': {
      const index = numberOf(key);
      if (name === 'length' || name === undefined) {
        if (hasMark(object.text)) return unknownFrom([object]);
        return name
          ? constant(object.text.length)
          : index === undefined
            ? SOMETHING
            : text(object.text.at(index) ?? '');
      }
      // A temporary folder has its whole path for a name.
      // What a process printed stands for the process too.
      if (!object.isPath) return name === 'name' || name === 'stdout' ? object : method('text', name, object);
      return pathMember(object, name);
    }
    case 'object': {
      const field = knownText(key);
      if (field === 'then' && !object.fields.has(field)) return method('promise', field, object);
      if (field !== undefined) return fieldOf(machine, object, field, isIndex);
      return either([...object.fields.values(), ...(object.isOpen ? [SOMETHING] : [])]);
    }
    case 'foreign':
      return name === undefined ? unknownFrom([object]) : foreignMember(machine, object, name);
    default:
      return object.kind === 'function' ? method('function', name ?? '', object) : SOMETHING;
  }
}

export function memberOf(machine: Interpreter, object: Thing, key: Thing, isIndex: boolean): Thing {
  // Nothing has no members, so a script that asks for one has something.
  const present = object.kind === 'either' ? either(object.options.filter(({ kind }) => kind !== 'constant')) : object;
  return forEachChoice([present, key], ([one = SOMETHING, name = SOMETHING]) =>
    singleMember(machine, one, name, isIndex),
  );
}

export function setMember(machine: Interpreter, objects: Thing, key: Thing, value: Thing): void {
  const name = knownText(key);
  for (const object of optionsOf(objects)) {
    if (object === machine.process.environment) machine.process.noteLoaded(sourcesOf([value]));
    if (object.kind === 'object') {
      machine.paths.set(object.fields, name ?? plainUnknowns(textOf(key)), value);
      object.isOpen = true;
    } else if (object.kind === 'list') {
      const index = numberOf(key) ?? -1;
      if (index >= 0 && index < object.items.length)
        object.items[index] = either([object.items[index] ?? value, value]);
      else object.items.push(value);
      object.isOpen = true;
    } else if (object.kind === 'foreign' && object.name && name)
      machine.paths.set(machine.globals, `${object.name}.${name}`, value);
  }
}
