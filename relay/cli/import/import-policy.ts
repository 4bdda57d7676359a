// Makes a policy of other tools' settings. Each rule is compiled and tried on its examples before it is kept.
import { Document, isCollection, isMap, isScalar, isSeq, visit } from 'yaml';
import type { Rule } from '../../../schema/policy.ts';
import { UserError } from '../../base/errors.ts';
import { oneLine, printable, truncate } from '../../base/text.ts';
import { PolicyError } from '../../policy/compile.ts';
import { runExamples } from '../../policy/examples.ts';
import { compilePolicy } from '../policy-file.ts';
import { readClaudeSettings } from './claude-settings.ts';
import { readCodexRules } from './codex-rules.ts';
import { type Entry, type Example, NotCarried } from './entry.ts';

const MAX_ENTRIES = 1000;
const HEAD = { version: 1, mode: 'enforce' } as const;

export interface Source {
  file: string;
  text: string;
  isUserSettings?: boolean;
}

interface Remark {
  file: string;
  line: number | undefined;
  entry: string;
  why: string;
}

export interface Imported {
  policy: typeof HEAD & { rules: Rule[] };
  /** Entries that no rule stands for. */
  skipped: Remark[];
  /** Where a rule differs from its entry. */
  differences: (Remark & { rule: string })[];
}

/** The first thing that is wrong with the rule or its examples. */
function faultOf(rule: Rule): string | undefined {
  try {
    const { failures } = runExamples(compilePolicy(JSON.stringify({ ...HEAD, rules: [rule] }), 'import'));
    return failures[0]?.message.slice(rule.id.length + 2);
  } catch (error) {
    if (error instanceof PolicyError) return error.problems[0]?.message;
    throw error;
  }
}

function ruleFor(entry: Extract<Entry, { action: unknown }>, ids: ReadonlySet<string>): [Rule, string[]] {
  const { action, text } = entry;
  const { match, matching, passing, promisedToPass = [], promisedToMatch = [], notes } = entry.translate();
  const words = text
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/^bash\(/, '')
    .match(/[a-z\d]+/g) ?? ['all'];
  const stem = [action === 'deny' ? 'no' : 'ask', ...words].join('-').slice(0, 56).replace(/-$/, '');
  let id = stem;
  for (let count = 2; ids.has(id); count++) id = `${stem}-${count}`;
  const reason = entry.reason?.trim() || `${text} ${action === 'deny' ? 'is not allowed' : 'needs confirmation'}.`;
  const rule: Rule = { id, action, reason: truncate(reason, 1000), match };
  const fault = faultOf({ ...rule, examples: { match: matching } });
  if (fault) throw new NotCarried(`The nearest rule does not hold: ${fault}`);
  const pass = passing.filter((example: Example) => !faultOf({ ...rule, examples: { pass: [example] } }));
  const wider = promisedToPass.filter((example) => !pass.includes(example));
  const missed = promisedToMatch.filter((example) => faultOf({ ...rule, examples: { match: [example] } }));
  notes.push(...missed.map((example) => `The rule does not match \`${example}\`, which \`match\` lists.`));
  const kept = new Set([...matching, ...promisedToMatch.filter((example) => !missed.includes(example))]);
  return [
    { ...rule, examples: { match: [...kept], ...(pass.length > 0 && { pass }) } },
    [...notes, ...wider.map((example) => `The rule also matches \`${example}\`, which \`not_match\` lists.`)],
  ];
}

function entriesOf({ file, text, isUserSettings = false }: Source): Entry[] {
  if (text.trim() === '') throw new UserError(`${file} is empty.`);
  const isJson = /\.json$/i.test(file) || text.trimStart().startsWith('{');
  const entries = isJson ? readClaudeSettings(text, file, isUserSettings) : readCodexRules(text, file);
  if (entries.filter((entry) => 'action' in entry).length <= MAX_ENTRIES) return entries;
  throw new UserError(`${file} has more than ${MAX_ENTRIES} entries to carry over. Split it.`);
}

export function importPolicy(sources: readonly Source[]): Imported {
  const imported: Imported = { policy: { ...HEAD, rules: [] }, skipped: [], differences: [] };
  const [ids, meanings] = [new Set<string>(), new Set<string>()];
  for (const source of sources) {
    for (const entry of entriesOf(source)) {
      const origin = { file: source.file, line: entry.line, entry: entry.text };
      try {
        if ('why' in entry) throw new NotCarried(entry.why);
        const [rule, notes] = ruleFor(entry, ids);
        const meaning = JSON.stringify([rule.action, rule.match]);
        if (meanings.has(meaning)) continue;
        meanings.add(meaning);
        ids.add(rule.id);
        imported.policy.rules.push(rule);
        imported.differences.push(...notes.map((why) => ({ ...origin, rule: rule.id, why })));
      } catch (error) {
        if (!(error instanceof NotCarried)) throw error;
        imported.skipped.push({ ...origin, why: error.message });
      }
    }
  }
  return imported;
}

export const describeRemark = ({ file, line, entry, why }: Remark): string =>
  printable(oneLine(`${file}${line ? `:${line}` : ''}: ${truncate(entry, 100)}: ${why}`));

/** What was not carried over stays in the file as comments, for whoever reviews it. */
export function importedYaml({ policy, skipped, differences }: Imported): string {
  const document = new Document(policy, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (isScalar(key) && (key.value === 'match' || key.value === 'pass') && isCollection(value)) value.flow = true;
    },
  });
  const rules = document.get('rules');
  for (const rule of isSeq(rules) ? rules.items.filter(isMap) : []) {
    const own = differences.filter((difference) => difference.rule === rule.get('id'));
    if (own.length > 0) rule.commentBefore = own.map(({ why }) => ` ${printable(oneLine(why))}`).join('\n');
  }
  if (skipped.length > 0) {
    document.comment = [' Not carried over:', ...skipped.map((one) => ` - ${describeRemark(one)}`)].join('\n');
  }
  return document.toString({ lineWidth: 120 });
}
