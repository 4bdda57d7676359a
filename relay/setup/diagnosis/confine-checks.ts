import { claudeCode } from '../../agents/claude-code/index.ts';
import { wiredFiles, wiringsInUse } from '../../agents/wired.ts';
import type { Place } from '../../agents/wiring.ts';
import type { Home } from '../../host/home.ts';
import { projectSwitch } from '../../ops/confine/claude-code.ts';
import { type Confinement, refreshConfinement } from '../../ops/confine/refresh.ts';
import { sandboxProblem } from '../../ops/confine/sandbox.ts';
import { type Check, ok, problem, warning } from './check.ts';

const TOPIC = 'confine';

function agentCheck({ agent, path, problem: cause }: Confinement, { project }: Place): Check {
  if (cause) return warning(TOPIC, `${agent} is not confined by ${path}.`, cause);
  const own = agent === claudeCode.name ? projectSwitch(project, path) : undefined;
  if (own?.enabled === false) return problem(TOPIC, `${own.path} turns the sandbox off here.`, 'Remove that setting.');
  return ok(TOPIC, `${path} gives the rules to the sandbox of ${agent}.`);
}

/** Brings the agents' settings up to date, and has the kernel refuse a canary. */
export async function confineChecks(home: Home, place: Place): Promise<Check[]> {
  const { isOn, agents, failure } = await refreshConfinement(home, { project: place.project });
  if (failure) return [problem(TOPIC, failure)];
  const checks = agents.map((agent) => agentCheck(agent, place));
  if (!isOn) return checks;
  const cause = await sandboxProblem({ needsNetwork: true });
  const others = wiringsInUse(place).filter(
    (wiring) => wiredFiles(wiring, place).length > 0 && !agents.some(({ agent }) => agent === wiring.name),
  );
  return [
    cause
      ? problem(TOPIC, 'The kernel backs no rule on this machine.', cause)
      : ok(TOPIC, "The kernel refused a test program's write and read."),
    ...checks,
    ...others.map(({ name, program }) =>
      warning(
        TOPIC,
        `${name} is not confined: only Claude Code and Codex take the rules, when they are wired for the user.`,
        `Start it with \`holdgate run --confine -- ${program}\`.`,
      ),
    ),
  ];
}
