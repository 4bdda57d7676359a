import { type Command, Option } from 'commander';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { isSameTeam, teamsNamedBy } from '../../../schema/team.ts';
import { AGENTS } from '../../agents/index.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { oneLine, table } from '../../base/text.ts';
import { display } from '../../base/unknown.ts';
import { analyse } from '../../effects/analyse.ts';
import { readingOf } from '../../effects/mentions.ts';
import { packagesOf } from '../../effects/packages/commands.ts';
import type { Step } from '../../effects/step.ts';
import { toolCallOf as toolCallNamed } from '../../effects/tools.ts';
import type { World } from '../../effects/world.ts';
import { type ActiveLayer, isActive, type Layer } from '../../engine/layer.ts';
import { stepsSeenBy } from '../../engine/layer-steps.ts';
import { ImaginedSession } from '../../engine/rule-memory.ts';
import { judgeRules } from '../../engine/rules-gate.ts';
import { describeViolation, verdictOf } from '../../engine/violation.ts';
import { currentHome, type Home } from '../../host/home.ts';
import { readExemptions } from '../../policy/exemption-files.ts';
import { forTeam } from '../../policy/fleet-policy.ts';
import { layerOf } from '../../policy/layers.ts';
import { unknownName } from '../../policy/problems.ts';
import { chainOf } from '../../rules/committed-steps.ts';
import { currentWorld } from '../context.ts';
import { type CallOptions, explainedEvent } from '../explained-event.ts';
import { type JsonFlag, jsonOption, teamList } from '../options.ts';
import { print, printJson } from '../output.ts';
import { compileFile } from '../policy-file.ts';

interface Options extends JsonFlag, CallOptions {
  permissionMode: string;
  after?: string[];
  policy?: string;
  team?: string[];
}

const OPACITY = {
  syntax: 'this does not parse',
  code: 'it runs code that cannot be known',
  shell: 'its shell is not parsed',
  file: 'it runs a file that is not read',
} as const;

function effectsOf(step: Step, world: World) {
  const { text, run, paths, hosts, sql, opaque } = step;
  const packages = packagesOf(step, world).map(({ ecosystem, name }) => display(`${ecosystem}:${name}`));
  return {
    text,
    via: chainOf(step, world),
    run: run ? [run.program, ...run.args].map(display) : null,
    paths: paths.map(({ access, real, recursive }) => ({ access, path: display(real), recursive })),
    hosts: hosts.map(display),
    ...(sql && { sql: sql.map(({ words }) => display(words.join(' '))) }),
    ...(packages.length > 0 && { packages }),
    unknown: opaque ?? null,
  };
}

function effectRows({
  sql = [],
  packages = [],
  via,
  run,
  paths,
  hosts,
  unknown,
}: ReturnType<typeof effectsOf>): string[][] {
  return [
    ...(via.length > 0 ? [['via', oneLine(via.join(' > '))]] : []),
    ...(run ? [['run', run.map(shellQuote).join(' ')]] : []),
    ...paths.map(({ access, path, recursive }) => [access, recursive ? `${path} and all beneath it` : path]),
    ...hosts.map((host) => ['fetch', host]),
    ...packages.map((name) => ['package', name]),
    ...sql.map((statement) => ['sql', statement]),
    ...(unknown ? [['unknown', OPACITY[unknown]]] : []),
  ];
}

const indented = (lines: string[]): string[] => (lines.length > 0 ? lines : ['none']).map((line) => `  ${line}`);

/** A misspelt team would get a verdict that looks right. */
function asTeams(policy: CompiledPolicy, teams: readonly string[] = []): CompiledPolicy {
  const named = teamsNamedBy(policy);
  const unknown = teams.find((team) => !named.some((name) => isSameTeam(name, team)));
  if (unknown) throw new UserError(unknownName('team', unknown, named));
  return forTeam(policy, teams);
}

async function layersFor({ policy, team }: Options, home: Home, world: World): Promise<Layer[]> {
  if (policy) return [layerOf('user', asTeams(compileFile(policy).policy, team))];
  const { fleet, all } = await createLayerLoader(home).load(world.roots);
  if (!team) return all;
  if (!fleet || !isActive(fleet)) throw new UserError("--team needs a fleet's policy in force, or --policy FILE.");
  return all.map((layer) => (layer === fleet ? layerOf('fleet', asTeams(fleet.signed, team)) : layer));
}

/** A session that has run these commands and nothing else. Tests among them are taken to have passed. */
function sessionAfter(commands: readonly string[], { policy, rules }: ActiveLayer, world: World): ImaginedSession {
  const session = new ImaginedSession(policy, rules);
  for (const command of commands) {
    const call = toolCallNamed('Bash', { command });
    session.play({ actor: {}, world, call, steps: analyse(call, world) });
  }
  return session;
}

async function explain(words: string[], options: Options): Promise<void> {
  const home = currentHome();
  const world = currentWorld();
  const event = await explainedEvent(words, options, home);
  // The effects of a prompt are the reads of the files that it attaches.
  const judged =
    'call' in event ? event.call : event.kind === 'prompt' && event.mentions && readingOf(event.mentions, world);
  Object.assign(event.actor, { agent: event.agent, permissionMode: options.permissionMode });
  const steps = judged ? analyse(judged, world) : [];
  const layers = await layersFor(options, home, world);
  const exemptions = options.policy ? undefined : () => readExemptions(home);
  const pastOf = (layer: ActiveLayer) => sessionAfter(options.after ?? [], layer, world);
  const situation = {
    pastOf,
    event,
    world,
    layers,
    unattended: false,
    now: Date.now(),
    exemptions,
    steps: () => steps,
  };
  const matches = judgeRules(situation, { thorough: true });
  const violations = matches.filter(({ script }) => !script);
  const warns = violations.some(({ action, suppressed }) => action === 'warn' && !suppressed);
  const certain = verdictOf(violations.filter(({ undoable }) => !undoable))?.action;
  const unlessSaved = verdictOf(violations)?.action;
  // Scripts are not run here, so the verdict is uncertain when a rule's script could make it stricter.
  const verdict =
    verdictOf(matches.filter(({ script, undoable }) => script || !undoable))?.action === certain
      ? (certain ?? (unlessSaved ? 'undo' : warns ? 'warn' : 'pass'))
      : 'script';
  const wordings: Record<string, string> = {
    script: 'a script decides, and `holdgate gate` would run it',
    undo: `pass once all that it destroys is saved for \`holdgate undo\`, and ${unlessSaved} if it cannot be`,
  };

  // The steps of a file are its text, so they are left out where the rules would not let the agent read it.
  const mayBeShown = (path: string): boolean => {
    const call = toolCallNamed('Read', { file_path: path });
    const reading = {
      ...situation,
      event: { ...event, kind: 'tool_call' as const, call },
      steps: () => analyse(call, world),
    };
    return verdictOf(judgeRules(reading)) === undefined;
  };
  const seen = stepsSeenBy(layers.findLast(isActive), situation);
  const hidden = [...new Set(seen.flatMap(({ via }) => via.map(({ path }) => path)))].filter(
    (path) => !mayBeShown(path),
  );
  const effects = seen
    .filter(({ via }) => !via.some(({ path }) => hidden.includes(path)))
    .map((step) => effectsOf(step, world));
  const rules = matches.map(
    ({ rule, layer, action, suppressed, lifted, reason, instead, owner, evidence, script, undoable }) => ({
      rule,
      layer: layer.name,
      action,
      suppressed,
      lifted,
      reason,
      instead,
      owner,
      evidence,
      script: script?.argv,
      undoable: undoable && true,
    }),
  );
  if (options.json) return printJson({ verdict, effects, rules });
  const ruleRows = rules.map(
    ({ rule = '(failure)', layer, action, suppressed, lifted, evidence, script, undoable }) => [
      rule,
      layer,
      `${action}${script ? ` unless ${script[0]} passes` : ''}${undoable ? ' unless saved' : ''}${suppressed ? ` (${lifted ? `lifted by an ${lifted.by}` : 'observed only'})` : ''}`,
      oneLine(evidence),
    ],
  );
  print(
    'Effects',
    ...indented(table(effects.flatMap(effectRows))),
    'Rules',
    ...indented(layers.length > 0 ? table(ruleRows) : ['no policy is set']),
    `Verdict: ${wordings[verdict] ?? verdict}`,
    ...violations
      .filter(({ action, suppressed }) => action === verdict && !suppressed)
      .map((violation) => `\n${describeViolation(violation)}`),
  );
}

export function define(command: Command): void {
  command
    .description('show what a call or a prompt would do, which rules match it, and the verdict; nothing is run')
    .usage('[options] -- COMMAND')
    .argument('[command...]', 'a command line in quotes, or the words of one command')
    .addOption(new Option('--read <path>', 'judge the Read tool instead').conflicts(['write', 'fetch']))
    .addOption(new Option('--write <path>', 'judge the Write tool instead').conflicts('fetch'))
    .option('--fetch <url>', 'judge the WebFetch tool instead')
    .addOption(
      new Option('--tool <name>', "judge this tool instead, such as an MCP server's").conflicts([
        'read',
        'write',
        'fetch',
      ]),
    )
    .option('--input <json>', "with --tool: the tool's input, or - for stdin")
    .option('--prompt <text>', 'judge a prompt instead, or - for stdin')
    .addOption(
      new Option('--agent <name>', 'the agent that makes the call (default: claude-code)').choices([...AGENTS.keys()]),
    )
    .option('--policy <file>', 'judge by this file alone, and not by the policies in force')
    .option('--team <names>', 'judge it on a device of these teams, such as web,sre', teamList)
    .option('--permission-mode <mode>', "the agent's permission mode", 'default')
    .option('--subagent [type]', 'judge it as the call of a subagent')
    .option(
      '--after <command>',
      'judge it in a session that has run this command; give it once for each',
      (command: string, earlier: string[] = []) => [...earlier, command],
    )
    .addOption(jsonOption())
    .action(explain);
}
