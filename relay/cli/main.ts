import { Command } from 'commander';
import { hasCode, isDamage, messageOf } from '../errors.ts';
import { VERSION } from '../host/installation.ts';
import { printable } from './output.ts';

type CommandModule = () => Promise<{ define(command: Command): void }>;

/** In the order of `--help`. Only the one that is asked for is loaded. */
const COMMANDS: Record<string, CommandModule> = {
  init: () => import('./commands/init.ts'),
  install: () => import('./commands/install.ts'),
  uninstall: () => import('./commands/uninstall.ts'),
  status: () => import('./commands/status.ts'),
  statusline: () => import('./commands/statusline.ts'),
  doctor: () => import('./commands/doctor.ts'),
  explain: () => import('./commands/explain.ts'),
  rejects: () => import('./commands/rejects.ts'),
  journal: () => import('./commands/journal.ts'),
  note: () => import('./commands/note.ts'),
  marker: () => import('./commands/marker.ts'),
  report: () => import('./commands/report.ts'),
  exception: () => import('./commands/exception.ts'),
  override: () => import('./commands/override.ts'),
  trust: () => import('./commands/trust.ts'),
  task: () => import('./commands/task.ts'),
  reserve: () => import('./commands/reserve.ts'),
  mail: () => import('./commands/mail.ts'),
  knowledge: () => import('./commands/knowledge.ts'),
  plan: () => import('./commands/plan.ts'),
  mcp: () => import('./commands/mcp.ts'),
  policy: () => import('./commands/policy.ts'),
  setup: () => import('./commands/setup.ts'),
  join: () => import('./commands/join.ts'),
  sync: () => import('./commands/sync.ts'),
  upgrade: () => import('./commands/upgrade.ts'),
  leave: () => import('./commands/leave.ts'),
  fleet: () => import('./commands/fleet.ts'),
  relay: () => import('./commands/relay.ts'),
  run: () => import('./commands/run.ts'),
  gate: () => import('./commands/gate.ts'),
  emit: () => import('./commands/emit.ts'),
  hook: () => import('./commands/hook.ts'),
};

const DAMAGED = "Holdgate's database is damaged. `holdgate doctor` repairs it.";

export async function main(args: readonly string[]): Promise<void> {
  // `holdgate rejects | head` is no error, and a closed pipe turns no denial into exit 0.
  process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? process.exitCode : 1));
  const program = new Command('holdgate')
    .description("Enforces an organisation's rules on coding agents, from signed policy, online or not.")
    .version(VERSION)
    .enablePositionalOptions();
  const all = Object.entries(COMMANDS);
  const named = all.filter(([name]) => name === args[0]);
  try {
    for (const [name, load] of named.length > 0 ? named : all) (await load()).define(program.command(name));
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    const message = isDamage(error) ? DAMAGED : printable(messageOf(error));
    console.error(process.env.HOLDGATE_DEBUG ? error : message);
    process.exitCode = 1;
  }
}
