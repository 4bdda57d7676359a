// Settings of the ops that let several agents share a repository.
import * as v from 'valibot';
import { Duration, TeamName } from '../common.ts';
import { optional, PathGlob, sinceLevel } from '../match.ts';
import { Argv, between, opSettings, Paths, prose, setting, strict } from './common.ts';

const PROJECT_FILES = ['**', '!.git/**', '!.claude/**'];

export const TaskGuard = opSettings('A write needs an active task.', {
  strict: strict('Refuse a write that has no task, instead of creating one.'),
  paths: setting(Paths, PROJECT_FILES, 'The files that need a task.'),
});

export const FileGuard = opSettings('Sessions and subagents reserve the files that they write.', {
  strict: strict("Refuse a write to another's file, instead of warning."),
  ttl: setting(Duration, '15m', 'How long a reservation lasts after the latest write.'),
  paths: setting(Paths, PROJECT_FILES, 'The files that writing reserves.'),
});

export const Mail = opSettings('Unread messages surface at the next event.', {});

const MAX_PACK_LENGTH = 2000;

const Phrases = v.array(prose(200));

const Repository = v.pipe(
  prose(200),
  v.toLowerCase(),
  v.regex(/^[^\s*?!:@/]+(\/[^\s*?:/]+)+(?<!\.git)$/, 'Expected one repository, such as github.com/example/shop'),
);

const knowledgePackEntries = {
  name: v.pipe(prose(100), v.description('Shown above the text.')),
  text: optional(prose(MAX_PACK_LENGTH), 'What the agent is told.'),
  keywords: optional(Phrases, 'Words or phrases of a prompt that bring it up, in any inflection.'),
  input: optional(Phrases, "Text in a tool's name or input that brings it up, such as `terraform apply`."),
  paths: optional(Paths, 'Files whose editing brings it up.'),
  index: optional(v.record(PathGlob, prose(MAX_PACK_LENGTH)), 'A codebase index: what to say for each glob.'),
  repos: optional(
    sinceLevel(2, v.pipe(v.array(Repository), v.minLength(1, 'Name a repository, or leave "repos" out'))),
    'The only repositories in which it comes up.',
  ),
  priority: optional(between(0, 100), 'A higher one ranks first.'),
};

export const KnowledgePack = v.pipe(
  v.strictObject(knowledgePackEntries),
  v.check(({ text, index }) => Boolean(text || index), 'A pack needs "text" or "index"'),
  v.check(
    ({ text, keywords, input, paths }) => !text || [keywords, input, paths].some((list) => list?.length),
    'Nothing brings this text up. Give it "keywords", "input" or "paths"',
  ),
);
export type KnowledgePack = v.InferOutput<typeof KnowledgePack>;

export const FINDING_SOURCES = ['note', 'journal', 'gear'] as const;
export const DEFAULT_HALF_LIFE = '30d';

const ProjectFolder = v.pipe(
  prose(200),
  v.check(
    (path) => !/^[/~]|(^|\/)(\.\.|\.git)(\/|$)/i.test(path),
    'Expected a folder inside the project, such as docs/agents',
  ),
);

const SharedRepository = v.strictObject({
  repo: Repository,
  teams: v.pipe(v.array(TeamName), v.minLength(1, 'Name the teams that share it')),
});

export const Knowledge = opSettings('Packs and earlier findings surface when they bear on the work.', {
  packs: setting(v.array(KnowledgePack), [], 'Packs that travel with the policy.'),
  folder: setting(ProjectFolder, '.holdgate/knowledge', 'A folder of Markdown packs, from the root of the project.'),
  findings: setting(v.array(v.picklist(FINDING_SOURCES)), [...FINDING_SOURCES], 'Which kinds of finding surface.'),
  half_life: setting(
    Duration,
    DEFAULT_HALF_LIFE,
    'A finding that nobody confirms loses half its strength in this time.',
  ),
  max_items: setting(between(1, 20), 3, 'The most that one event brings up.'),
  share: optional(
    sinceLevel(2, v.picklist(['repo'])),
    "With repo, findings reach the team's other devices that work in the repository. Only a fleet's policy can set it.",
  ),
  share_between: optional(
    sinceLevel(2, v.array(SharedRepository)),
    "Repositories in which the listed teams read each other's findings.",
  ),
});

const Suite = v.strictObject({
  paths: setting(Paths, [...PROJECT_FILES, '!**/*.md'], 'The files whose change runs it.'),
  run: v.pipe(Argv, v.description('The test command. An argument `{files}` stands for the changed files.')),
});

export const TestFeedback = opSettings('Tests run in the background after changes, and their failures surface.', {
  suites: setting(v.array(Suite), [], 'Test commands, each with the files that it covers.'),
  debounce: setting(Duration, '2s', 'How long the files must be left alone before a run.'),
  timeout: setting(Duration, '2m', 'How long a run may take.'),
});

export const PlanSync = opSettings("At Stop, changed plans are taken from the agent's plans folder.", {
  import_tasks: setting(v.boolean(), false, "Turn a plan's steps into tasks."),
  copy_to: optional(ProjectFolder, 'A folder of the project that gets a copy of each plan.'),
});
