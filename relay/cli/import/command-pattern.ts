// Turns the words that a command starts with into conditions on `run`. The analyser says which words are options, so
// the rule also holds for other orders and spellings of them.
import type { RunConditions } from '../../../schema/match.ts';
import { commandLine } from '../../base/shell-quote.ts';
import type { Invocation } from '../../effects/step.ts';
import { specOf } from '../../effects/table.ts';
import { subjectOfExample } from '../../policy/examples.ts';
import { NotCarried } from './entry.ts';

const escapeGlob = (text: string): string => text.replace(/[\\*?[\]{}]|^!/g, '\\$&');

/** Stands for a wildcard inside a word. No command can hold this character. */
export const ANY = '\0';

const isOption = (word: string): boolean => /^-./.test(word) && word !== '--';
const sampleOf = (word: string): string => word.replaceAll(ANY, isOption(word) && !word.includes('=') ? '' : 'example');
const globOf = (word: string): string => word.split(ANY).map(escapeGlob).join('*');

function invocationOf(words: readonly string[]): Invocation {
  const subject = subjectOfExample({ command: commandLine(words.map(sampleOf)) });
  const program = sampleOf(words[0] ?? '').replace(/.*\//, '');
  const run = ('steps' in subject ? subject.steps : []).find((step) => step.run?.program === program)?.run;
  if (!run) throw new NotCarried('It does not start with a program.');
  return run;
}

/** `--force*` stands for each option of the program that starts that way. */
function optionsLike(word: string, { program, operands }: Invocation): string[] {
  const spec = operands.reduce((outer, operand) => outer.subcommand(operand)?.spec ?? outer, specOf(program));
  return [...spec.options.keys()].filter((name) => name.startsWith(sampleOf(word)) && name !== sampleOf(word));
}

/** A word that is only `ANY` stands for any number of words. Further words may always follow the last. */
export function runsFor(pattern: readonly string[]): { runs: (string | RunConditions)[]; sample: string } {
  const [first = ''] = pattern;
  if (first.startsWith(ANY)) throw new NotCarried('It starts with a wildcard, so it names no program.');
  if (pattern.some((word) => /^~|\$/.test(word))) {
    throw new NotCarried('It names ~ or a variable, and rules see their values. Write a rule on the path instead.');
  }
  const words = pattern.filter((word) => word !== ANY);
  const run = invocationOf(words);
  const globFor = (value: string): string => globOf(words.find((word) => sampleOf(word) === value) ?? value);
  if (run.operands.some((operand) => /^$|\s/.test(operand))) {
    throw new NotCarried('One of its words is empty or holds a space, which `subcommand` cannot say.');
  }

  const options: Record<string, true | string> = {};
  for (const word of words.slice(1).filter(isOption)) {
    const [name = '', attached] = word.split(/=(.*)/s);
    const spelt = sampleOf(name);
    const names = run.options.has(spelt) ? [spelt] : [...spelt.slice(1)].map((letter) => `-${letter}`);
    const known = names.filter((one) => run.options.has(one));
    if (known.length === 0 && !run.operands.includes(sampleOf(word))) {
      throw new NotCarried(`It is not clear what ${spelt} means to ${run.program}.`);
    }
    for (const one of known) {
      const [value] = run.options.get(one) ?? [];
      options[one] = attached ? globOf(attached) : value && !run.operands.includes(value) ? globFor(value) : true;
    }
  }

  const gap = pattern.indexOf(ANY);
  const leading = gap < 0 ? run.operands.length : invocationOf(pattern.slice(0, gap)).operands.length;
  const [subcommand, later] = [run.operands.slice(0, leading).map(globFor).join(' '), run.operands.slice(leading)];
  if (later.length > 1) throw new NotCarried('Several words follow its wildcard, and a rule can look for only one.');
  const program = globOf(first.replace(/.*\//, ''));
  const sample = commandLine(words.map(sampleOf));
  const hasOptions = Object.keys(options).length > 0;
  if (!hasOptions && later.length === 0) return { runs: [`${program} ${subcommand}`.trim()], sample };

  const conditions = { program, ...(subcommand && { subcommand }), ...(later[0] && { operands: globFor(later[0]) }) };
  const open = words.find((word) => /^--[^=]+\0$/.test(word)) ?? '';
  const { [sampleOf(open)]: _, ...others } = options;
  const variants = (open ? optionsLike(open, run) : []).map((name) => ({ ...others, [name]: true }));
  return {
    runs: [options, ...variants].map((each) => ({ ...conditions, ...(hasOptions && { options: each }) })),
    sample,
  };
}
