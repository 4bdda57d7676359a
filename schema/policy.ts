import * as v from 'valibot';
import { Duration, TeamName } from './common.ts';
import { Leads } from './leads.ts';
import { Match, NameGlob, optional, Regex, sinceLevel } from './match.ts';
import { Ops } from './ops.ts';
import { ScriptArgv, ScriptTimeout } from './script.ts';
import { ToolMappings } from './tools.ts';

export const Mode = v.picklist(['observe', 'enforce']);
export type Mode = v.InferOutput<typeof Mode>;

export const OnError = v.picklist(['deny', 'allow']);
export type OnError = v.InferOutput<typeof OnError>;

const RuleAction = v.picklist(['deny', 'ask', 'warn']);

const Exceptions = v.strictObject({ max: Duration, by: v.picklist(['approver', 'user']) });

const RunSettings = v.strictObject({
  remove_env: optional(v.array(NameGlob), 'Variables that the command does not get, such as GH_TOKEN or "AWS_*".'),
});

const Privacy = v.strictObject({
  redact: optional(
    v.pipe(v.array(Regex), v.maxLength(100, 'There are at most 100 patterns')),
    'Regexes for secrets of your own, which are redacted beside the common kinds.',
  ),
  evidence: optional(v.boolean(), 'With false, a reject goes up without the command or path that it was about.'),
});

const Limit = v.pipe(
  v.number(),
  v.integer('A limit is a whole number'),
  v.minValue(1, 'A limit is at least 1. Leave it out for a rule that always applies'),
);

export const CompiledRule = v.strictObject({
  id: v.string(),
  action: RuleAction,
  reason: v.string(),
  instead: v.optional(v.string()),
  match: Match,
  script: v.optional(ScriptArgv),
  timeout: v.optional(ScriptTimeout),
  mode: v.optional(Mode),
  on_error: v.optional(OnError),
  exceptions: v.optional(Exceptions),
  undoable: v.optional(sinceLevel(2, v.boolean())),
  limit: v.optional(sinceLevel(2, Limit)),
  owner: v.optional(sinceLevel(2, v.string())),
  except_teams: v.optional(sinceLevel(2, v.array(TeamName))),
});
export type CompiledRule = v.InferOutput<typeof CompiledRule>;

/** What is signed and stored: packs expanded, defaults filled, examples left out. */
export const CompiledPolicy = v.strictObject({
  version: v.literal(1),
  mode: Mode,
  on_error: OnError,
  executor: Mode,
  contact: v.optional(v.string()),
  scope: v.optional(v.strictObject({ repos: v.array(v.string()) })),
  privacy: v.optional(Privacy),
  run: v.optional(RunSettings),
  tools: v.optional(sinceLevel(2, ToolMappings)),
  /** The text of each script that is named by a relative path, under that path. */
  files: v.optional(v.record(v.string(), v.string())),
  rules: v.array(CompiledRule),
  ops: Ops,
  teams: v.record(
    TeamName,
    v.strictObject({ rules: v.array(CompiledRule), ops: Ops, leads: v.optional(sinceLevel(2, Leads)) }),
  ),
});
export type CompiledPolicy = v.InferOutput<typeof CompiledPolicy>;

const Sentence = v.pipe(
  v.string(),
  v.trim(),
  v.minLength(1, 'It cannot be empty'),
  v.maxLength(1000, 'It is at most 1,000 characters'),
);

const RuleId = v.pipe(
  v.string(),
  v.regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u, 'An id is up to 64 letters, digits, ".", "_" or "-"'),
);

const ExampleCall = v.strictObject({
  command: optional(v.string(), 'A shell command.'),
  shell: v.optional(v.picklist(['bash', 'zsh', 'powershell'])),
  read: optional(v.string(), 'A file that a tool reads.'),
  search: optional(v.string(), 'A folder that a tool searches.'),
  write: optional(v.string(), 'A file that a tool writes.'),
  content: optional(v.string(), 'What is written to it.'),
  delete: optional(v.string(), 'A file that a tool deletes.'),
  fetch: optional(v.string(), 'A URL that a tool fetches.'),
  tool: optional(v.string(), "The tool's name."),
  input: optional(v.record(v.string(), v.unknown()), "The tool's input."),
  prompt: optional(v.string(), "A user's prompt, in place of a call."),
  actor: optional(v.string(), "lead (the default), subagent or a subagent's type."),
  agent: optional(v.string(), 'The agent that calls. The default is claude-code.'),
  permission_mode: optional(v.string(), "The agent's permission mode. The default is default."),
  repo: optional(v.string(), 'The origin, as host/owner/name.'),
  branch: v.optional(v.string()),
  files: optional(v.array(v.string()), 'Files that exist.'),
  committed: optional(v.record(v.string(), v.string()), 'The text of each file that is committed and unchanged.'),
  changed: optional(v.record(v.string(), v.string()), 'The text of each file that is untracked or changed.'),
});
export type ExampleCall = v.InferOutput<typeof ExampleCall>;

const EarlierCall = v.strictObject({
  ...ExampleCall.entries,
  failed: optional(v.boolean(), 'With true, the call fails, as a red test run does.'),
  times: optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(1000)), 'How often the call is made.'),
});
export type EarlierCall = v.InferOutput<typeof EarlierCall>;

const Sequence = v.pipe(
  v.array(v.union([v.string(), EarlierCall])),
  v.minLength(1, 'A sequence needs at least one call'),
  v.maxLength(100, 'A sequence has at most 100 calls. Use "times" to repeat one'),
  v.description('Calls of one session, in order. The last one is judged.'),
);

export const Example = v.union([v.string(), ExampleCall, Sequence]);

const ruleSettings = {
  owner: optional(Sentence, 'Who answers for this rule, shown with its refusals and reports.'),
  except_teams: optional(
    v.pipe(v.array(TeamName), v.minLength(1, 'Name a team, or leave "except_teams" out')),
    'The rule does not apply to a device that is in one of these teams.',
  ),
  instead: optional(Sentence, 'What to do instead, shown with the reason.'),
  mode: optional(Mode, "This rule's own mode."),
  on_error: optional(OnError, 'What happens when this rule cannot be judged.'),
  undoable: optional(v.boolean(), 'With the undo op lenient, a call passes once what it would destroy is saved.'),
  exceptions: optional(Exceptions, 'Who may lift this rule, and for how long at most.'),
};

export const Rule = v.strictObject({
  id: RuleId,
  action: RuleAction,
  reason: Sentence,
  match: Match,
  limit: optional(Limit, 'How many matches a session may have before the rule applies.'),
  script: optional(ScriptArgv, 'A program that decides the calls that match: exit 0 passes.'),
  timeout: optional(ScriptTimeout, 'How long the script may take. The default is 10s.'),
  ...ruleSettings,
  examples: optional(
    v.strictObject({ match: v.optional(v.array(Example)), pass: v.optional(v.array(Example)) }),
    'Calls that the rule must match, and calls that it must let pass.',
  ),
});
export type Rule = v.InferOutput<typeof Rule>;

export const PackName = v.picklist([
  'safety',
  'secrets',
  'infrastructure',
  'publishing',
  'supply-chain',
  'exfiltration',
]);
export type PackName = v.InferOutput<typeof PackName>;

export const Pack = v.strictObject({ description: Sentence, rules: v.array(Rule) });

const PackRuleSettings = v.strictObject({
  enabled: v.optional(v.boolean()),
  action: v.optional(RuleAction),
  reason: v.optional(Sentence),
  ...ruleSettings,
});

/** What a policy holds for everyone, and again for each team. */
const Section = v.strictObject({
  packs: optional(v.array(PackName), 'Ready-made sets of rules.'),
  pack_rules: optional(v.record(v.string(), PackRuleSettings), 'Changes to single rules of those packs, by id.'),
  rules: v.optional(v.array(Rule)),
  ops: v.optional(Ops, {}),
});
export type Section = v.InferOutput<typeof Section>;

const TeamSection = v.strictObject({
  ...Section.entries,
  leads: optional(Leads, 'Who may send mail to this team: each name with the key that `holdgate mail key` prints.'),
});

const ListName = v.pipe(
  v.string(),
  v.regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u,
    'The name of a list is up to 64 letters, digits, ".", "_" or "-"',
  ),
);

/** Stands for a list's items wherever patterns are listed. The reader puts them in, so no other schema knows of it. */
export const ListReference = v.strictObject({ list: v.pipe(v.string(), v.description('A name under "lists".')) });

/** The strictest comes first. */
export const VERDICTS = ['deny', 'ask', 'warn', 'pass'] as const;

const PolicyTests = v.pipe(
  v.strictObject({
    team: optional(v.array(TeamName), 'The team or teams of the device. By default it is in none.'),
    deny: optional(v.array(Example), 'Calls that must be denied.'),
    ask: optional(v.array(Example), 'Calls that must be asked about.'),
    warn: optional(v.array(Example), 'Calls that must only be warned of.'),
    pass: optional(v.array(Example), 'Calls that must pass.'),
  }),
  v.check((tests) => VERDICTS.some((verdict) => tests[verdict]?.length), 'List a call under deny, ask, warn or pass'),
);

/** What must be known of every file before any of them can be read. */
export const PolicyHead = v.strictObject({
  include: optional(
    v.array(v.pipe(v.string(), v.minLength(1, 'Name a file'), v.maxLength(1000, 'A path is at most 1,000 characters'))),
    'Other files of this policy, as paths or globs from the folder of this one.',
  ),
  lists: optional(
    v.record(ListName, v.array(v.union([v.string(), ListReference]))),
    'Patterns by name, for { list: NAME } wherever patterns are listed.',
  ),
});

/** A policy as people write it. */
export const Policy = v.strictObject({
  $schema: v.optional(v.string()),
  version: v.literal(1),
  mode: v.pipe(Mode, v.description('observe blocks nothing, and logs what enforce would refuse.')),
  on_error: optional(OnError, 'What happens to a call that cannot be judged. The default is deny.'),
  executor: optional(Mode, 'The mode of rules in unattended runs. The default is enforce.'),
  contact: optional(Sentence, 'Whom to ask, shown with refusals.'),
  scope: optional(
    v.strictObject({ repos: v.pipe(v.array(NameGlob), v.minLength(1, 'Name a repository, or leave "scope" out')) }),
    'Where ops and uploads apply. Rules apply everywhere.',
  ),
  privacy: optional(Privacy, 'What is kept out of logs and uploads.'),
  run: optional(RunSettings, 'Settings for `holdgate run`.'),
  tools: optional(sinceLevel(2, ToolMappings), 'For tools of your own, by name: which input field is which effect.'),
  ...PolicyHead.entries,
  ...Section.entries,
  teams: optional(v.record(TeamName, TeamSection), "What is added for each team's devices."),
  tests: optional(v.array(PolicyTests), 'Calls, by the verdict that all the rules together must give them.'),
});

/** A file that a policy includes. Settings for the whole policy stay in the policy's own file. */
export const IncludedPolicy = v.strictObject({
  ...v.omit(Policy, ['mode', 'on_error', 'executor', 'contact', 'scope', 'privacy', 'run', 'ops']).entries,
  version: v.optional(v.literal(1)),
});
