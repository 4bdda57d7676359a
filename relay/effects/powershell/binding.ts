// Matches a command's arguments to its parameters: by name, by alias, by any start of a name, or by position.
import { literal, NONE } from '../value.ts';
import { type Items, truth } from './item.ts';

/** An argument with its value worked out. */
export interface Given {
  flag?: string | undefined;
  items?: Items | undefined;
  /** Spread from a variable that cannot be known, so it may set any parameter. */
  isUncertain?: boolean;
}

export interface ParameterSpec {
  /** In lower case. The first is its own name. */
  names: readonly string[];
  isSwitch: boolean;
  isPositional: boolean;
}

export interface Bound {
  named: Map<string, Items>;
  /** What no parameter took. */
  rest: Items;
  isUncertain: boolean;
}

export function findParameter(flag: string, specs: readonly ParameterSpec[]): ParameterSpec | undefined {
  const written = flag.slice(1).toLowerCase();
  return (
    specs.find(({ names }) => names.includes(written)) ??
    specs.find(({ names }) => names.some((name) => name.startsWith(written)))
  );
}

export function bind(args: readonly Given[], specs: readonly ParameterSpec[]): Bound {
  const named = new Map<string, Items>();
  const loose: Given[] = [];
  for (let at = 0; at < args.length; at++) {
    const given = args[at] as Given;
    const spec = given.flag ? findParameter(given.flag, specs) : undefined;
    if (!spec) loose.push(given);
    else {
      const takesNext = !given.items && !spec.isSwitch && !args[at + 1]?.flag;
      named.set(spec.names[0] as string, given.items ?? (takesNext ? (args[++at]?.items ?? NONE) : truth(true)));
    }
  }
  const open = specs.filter(
    ({ names, isPositional }) => isPositional && !names.some((name) => named.has(name) || named.has(`literal${name}`)),
  );
  const rest = loose.flatMap(({ flag, items = NONE }): Items => {
    if (flag) return [literal(flag), ...items];
    const spec = open.shift();
    if (spec) named.set(spec.names[0] as string, items);
    return spec ? NONE : items;
  });
  return { named, rest, isUncertain: args.some(({ isUncertain }) => isUncertain) };
}

/** Reads a list such as `@Path= Filter= Recurse|s`, where `@` marks a positional parameter and `=` one with a value. */
export const parameterSpecs = (list: string): ParameterSpec[] =>
  list
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => ({
      names: word.replace(/^@|=$/g, '').toLowerCase().split('|'),
      isSwitch: !word.endsWith('='),
      isPositional: word[0] === '@',
    }));
