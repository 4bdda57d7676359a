// Reads Codex's prefix rules: https://developers.openai.com/codex/rules
import * as v from 'valibot';
import { describeIssues } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import { commandLine, shellQuote } from '../../base/shell-quote.ts';
import { runsFor } from './command-pattern.ts';
import { type Entry, NEVER_APPROVES, NotCarried, type Translation } from './entry.ts';
import { readStatements, type Statement } from './starlark.ts';

const MAX_COMBINATIONS = 100;

const Words = v.pipe(v.array(v.string()), v.minLength(1));
const Examples = v.optional(
  v.array(
    v.union([
      v.string(),
      v.pipe(
        Words,
        v.transform((words) => commandLine(words)),
      ),
    ]),
  ),
  [],
);

const PrefixRule = v.strictObject({
  pattern: v.pipe(v.array(v.union([v.string(), Words])), v.minLength(1)),
  decision: v.optional(v.picklist(['allow', 'prompt', 'forbidden']), 'allow'),
  justification: v.optional(v.string()),
  match: Examples,
  not_match: Examples,
});

function translate({ pattern, match, not_match }: v.InferOutput<typeof PrefixRule>): Translation {
  const choices = pattern.map((word) => [word].flat());
  if (choices.reduce((count, words) => count * words.length, 1) > MAX_COMBINATIONS) {
    throw new NotCarried(`Its alternatives make more than ${MAX_COMBINATIONS} commands. Split it.`);
  }
  const prefixes = choices.reduce<string[][]>(
    (heads, words) => heads.flatMap((head) => words.map((word) => [...head, word])),
    [[]],
  );
  const translated = prefixes.map(runsFor);
  const runs = translated.flatMap((one) => one.runs);
  const samples = translated.map(({ sample }) => sample);
  return {
    match: { run: runs.length === 1 ? runs[0] : runs },
    matching: samples,
    promisedToMatch: match,
    passing: [...not_match, `echo ${shellQuote(samples[0] ?? '')}`],
    promisedToPass: not_match,
    notes: [],
  };
}

function entryOf({ line, text, call }: Statement): Entry {
  if (!call) return { line, text, why: 'Only calls with plain strings and lists are read. Nothing is run.' };
  if (call.name !== 'prefix_rule') return { line, text, why: 'Only prefix_rule is read.' };
  const parsed = v.safeParse(PrefixRule, call.args);
  if (!parsed.success) return { line, text, why: `It is no valid prefix rule: ${describeIssues(parsed.issues)}.` };
  const { pattern, decision, justification } = parsed.output;
  const named = { line, text: pattern.map((word) => [word].flat().join('|')).join(' ') };
  if (decision === 'allow') return { ...named, why: NEVER_APPROVES };
  const action = decision === 'prompt' ? 'ask' : 'deny';
  return { ...named, action, reason: justification, translate: () => translate(parsed.output) };
}

export function readCodexRules(text: string, file: string): Entry[] {
  const statements = readStatements(text, file);
  if (/^\s*[^#\s]/m.test(text) && !/\b(?:prefix_rule|network_rule|host_executable)\s*\(/.test(text)) {
    throw new UserError(`${file} is neither Claude Code's settings.json nor a .rules file of Codex, in UTF-8.`);
  }
  return statements.map(entryOf);
}
