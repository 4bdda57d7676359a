import type { Running } from '../invoke.ts';
import { isExact, literal, NAME, UNKNOWN_VALUE, type Value } from '../value.ts';
import { integerOf } from './arithmetic.ts';
import { getVariable, setVariable } from './scope.ts';

/** Takes the next option. OPTIND's second element holds the place within `-abc`, so assigning OPTIND resets it. */
export function getopts({ args: [letters, name, ...given], context: { scope, analysis } }: Running): void {
  if (!letters || !name) return;
  const assign = (option: Value, argument: Value | undefined, next: readonly (number | string)[]): void => {
    setVariable(scope, name.text, [option]);
    setVariable(scope, 'OPTARG', argument ? [argument] : []);
    setVariable(scope, 'OPTIND', next.map(String).map(literal));
  };
  const words = given.length > 0 ? given : scope.positional;
  const [optind = UNKNOWN_VALUE, place] = getVariable('OPTIND', scope, analysis.world) ?? [];
  const index = isExact(optind) ? integerOf(optind.text) : undefined;
  const word = index === undefined ? undefined : words?.[index - 1];
  if (!words || index === undefined || !isExact(letters) || (word && !isExact(word))) {
    assign(UNKNOWN_VALUE, UNKNOWN_VALUE, [NAME]);
    return;
  }
  scope.succeeded = word !== undefined && /^-(?!-?$)/.test(word.text);
  if (!word || !scope.succeeded) {
    assign(literal('?'), undefined, [word?.text === '--' ? index + 1 : index]);
    return;
  }
  const at = Number(place?.text ?? 1);
  const letter = word.text.charAt(at);
  const rest = word.text.slice(at + 1);
  const isListed = letter !== ':' && letters.text.includes(letter);
  if (!isListed || !letters.text.includes(`${letter}:`)) {
    const next = rest ? [index, at + 1] : [index + 1];
    assign(literal(isListed ? letter : '?'), isListed ? undefined : literal(letter), next);
  } else if (rest) assign(literal(letter), literal(rest), [index + 1]);
  else if (words[index]) assign(literal(letter), words[index], [index + 2]);
  else assign(literal(letters.text[0] === ':' ? ':' : '?'), literal(letter), [index + 1]);
}
