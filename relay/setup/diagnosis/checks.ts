import { join } from 'node:path';
import { describeLoss } from '../../../schema/device-state.ts';
import { installCommand, mayCountTwice, type WiredFile, wiredFiles, wiringsInUse } from '../../agents/wired.ts';
import type { Place, Wiring } from '../../agents/wiring.ts';
import { truncate } from '../../base/text.ts';
import { PROBE_TOOL } from '../../hook/handler.ts';
import { fileStamp } from '../../host/files.ts';
import { homeAt } from '../../host/home.ts';
import { ASK_THE_ADMIN } from '../../policy/managed-enrolment.ts';
import { REPO_POLICY_NAME } from '../../policy/repo-policy.ts';
import type { Device } from '../../store/device.ts';
import { agentHealth } from '../../sync/agent-health.ts';
import { type Check, ok, problem, warning } from './check.ts';
import { confineChecks } from './confine-checks.ts';
import { homeChecks } from './home-checks.ts';
import { probeHook } from './probe.ts';
import { gatherStatus, type Status } from './status.ts';
import { unprovenChecks } from './unproven-checks.ts';

const MISSPELT_REPO_POLICIES = ['.holdgate.yml', '.holdgate.json'];

function policyChecks({ policies, fleet }: Status, { project }: Place): Check[] {
  const checks = policies.map((policy) => {
    if ('problem' in policy) return problem('policy', policy.problem);
    if (policy.caveat) return warning('policy', policy.caveat);
    const observing = policy.mode === 'observe' ? ', so it blocks nothing' : '';
    return ok('policy', `The ${policy.layer} policy (${policy.source}) is in ${policy.mode} mode${observing}.`);
  });
  if (policies.length === 0) {
    const fix = fleet
      ? "Ask the fleet's admin to publish one."
      : 'Run `holdgate policy use FILE` or `holdgate join CODE`.';
    checks.push(warning('policy', 'No policy is set, so everything passes.', fix));
  }
  for (const path of MISSPELT_REPO_POLICIES.map((name) => join(project, name)).filter(fileStamp)) {
    checks.push(warning('policy', `${path} is not read.`, `Rename it to ${REPO_POLICY_NAME}.`));
  }
  return checks;
}

/** The settings by which a client stops a call when its hook fails. Older installs lack them. */
const CLOSING_SETTINGS = ['onFailure', 'failClosed'];

function fileCheck(wiring: Wiring, { scope, path, entries, missing }: WiredFile, place: Place, status: Status): Check {
  const reinstall =
    scope === 'managed' ? ASK_THE_ADMIN : `Run \`holdgate install --agent ${wiring.name} --scope ${scope}\`.`;
  const { event, payload } = wiring.probe(PROBE_TOOL, place);
  const entry = entries.find((one) => one.event === event);
  if (!entry || missing.length > 0) {
    return problem(wiring.name, `${path} lacks Holdgate's hook, or narrows it, for ${missing.join(', ')}.`, reinstall);
  }
  const probed = probeHook(entry.handler, payload, place, wiring.shell?.(place));
  if ('failure' in probed)
    return problem(wiring.name, `The hook in ${path} did not refuse a test call: ${probed.failure}`, reinstall);
  if (probed.home !== status.home) {
    return problem(
      wiring.name,
      `The hook in ${path} uses ${probed.home}, and this command uses ${status.home}.`,
      reinstall,
    );
  }
  if (probed.noise) {
    return warning(
      wiring.name,
      `The shell prints ${JSON.stringify(truncate(probed.noise, 80))} before the hook in ${path} answers. Refusals hold, but warnings and context do not reach the model.`,
      'Have the file that BASH_ENV names, ~/.bashrc and ~/.zshenv print only in an interactive shell.',
    );
  }
  const wanted = wiring.handler(event, 'user', homeAt(status.home), place);
  const lacking = CLOSING_SETTINGS.find((name) => name in wanted && entry.handler[name] !== wanted[name]);
  if (lacking) {
    return warning(wiring.name, `The hook in ${path} lacks "${lacking}", so a call runs when it fails.`, reinstall);
  }
  const way = probed.pid === status.relay.pid ? 'through the relay' : 'without the relay';
  return ok(wiring.name, `The hook in ${path} refused a test call in ${Math.round(probed.ms)} ms, ${way}.`);
}

function agentChecks(wiring: Wiring, place: Place, status: Status): Check[] {
  const files = wiredFiles(wiring, place);
  const checks = [
    ...files.map((file) => fileCheck(wiring, file, place, status)),
    ...wiring.obstacles(place).map((obstacle) => problem(wiring.name, obstacle.problem, obstacle.fix)),
  ];
  if (files.length === 0) {
    const fix = `Run \`${installCommand(wiring.name)}\`.`;
    // When another agent is wired, an agent that is only installed may be unused.
    if (status.agents.some((agent) => agent.files.length > 0))
      return [warning(wiring.name, 'No hooks are wired.', fix)];
    return [problem(wiring.name, 'No hooks are wired.', fix), ...checks];
  }
  if (files.length > 1 && mayCountTwice(wiring)) {
    checks.push(
      warning(
        wiring.name,
        'Hooks are wired in several files, so events may count twice.',
        'Uninstall all but one scope.',
      ),
    );
  }
  const last = status.agents.find(({ name }) => name === wiring.name)?.last_event_at;
  return [
    ...checks,
    ok(wiring.name, `${last ? `Its last event came at ${last}.` : 'It has sent no event yet.'} ${wiring.caveat}`),
  ];
}

function fleetChecks({ managed, fleet, outbox }: Status): Check[] {
  if (managed && !fleet)
    return [warning('fleet', managed.error ?? `Not enrolled at ${managed.url} yet.`, 'Run `holdgate sync`.')];
  if (!fleet) return [];
  if (fleet.refusal)
    return [problem('fleet', `The last release was refused: ${fleet.refusal.message}.`, "Tell the fleet's admin.")];
  const errors = [...new Set([fleet.pull?.error, fleet.push?.error])].flatMap((error) => error ?? []);
  const checks = errors.map((error) => warning('fleet', error, 'Run `holdgate sync` to try again.'));
  if (outbox.lost > 0 || outbox.lost_unknown)
    checks.push(warning('fleet', `Records for the fleet: ${describeLoss(outbox)}.`));
  return checks.length > 0 ? checks : [ok('fleet', `Joined to ${fleet.url}, with ${outbox.pending} in the outbox.`)];
}

/** What the fleet shows as hooks that are not firing. A store that cannot be read has a check of its own. */
async function missedSessionChecks(device: Device): Promise<Check[]> {
  const agents = await agentHealth(device).catch(() => []);
  const fix = 'Start a new session, without any flag that turns hooks off, in a project where they are wired.';
  return agents
    .filter(({ missed_session }) => missed_session)
    .map(({ name }) => warning(name, 'Its latest session began with no hook call, so no rule applied there.', fix));
}

export async function runChecks(device: Device, place: Place): Promise<Check[]> {
  // The home is checked first, since the other checks read the files that this repairs.
  const home = homeChecks(device);
  const status = await gatherStatus(device, place);
  return [
    ...policyChecks(status, place),
    ...wiringsInUse(place).flatMap((wiring) => agentChecks(wiring, place, status)),
    ...unprovenChecks(place),
    ...(status.fleet ? await missedSessionChecks(device) : []),
    ...(await confineChecks(device.home, place)),
    ...home,
    ...fleetChecks(status),
    ...Object.entries(status.op_failures).map(([op, { count, last }]) =>
      warning('ops', `${op} failed (${count} in all): ${last}`),
    ),
  ];
}
