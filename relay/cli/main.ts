import { type CommandGroups, runProgram } from './program.ts';

/** The commands under their headings in `--help`. Only the one that is asked for is loaded. */
const COMMANDS: CommandGroups = {
  'For developers:': {
    install: () => import('./commands/install.ts'),
    uninstall: () => import('./commands/uninstall.ts'),
    status: () => import('./commands/status.ts'),
    statusline: () => import('./commands/statusline.ts'),
    doctor: () => import('./commands/doctor.ts'),
    explain: () => import('./commands/explain.ts'),
    history: () => import('./commands/history.ts'),
    rejects: () => import('./commands/rejects.ts'),
    undo: () => import('./commands/undo.ts'),
    journal: () => import('./commands/journal.ts'),
    trust: () => import('./commands/trust.ts'),
    relay: () => import('./commands/relay.ts'),
  },
  'For developers in a fleet:': {
    setup: () => import('./commands/setup.ts'),
    join: () => import('./commands/join.ts'),
    sync: () => import('./commands/sync.ts'),
    upgrade: () => import('./commands/upgrade.ts'),
    leave: () => import('./commands/leave.ts'),
    exception: () => import('./commands/exception.ts'),
    override: () => import('./commands/override.ts'),
    report: () => import('./commands/report.ts'),
  },
  'For policy authors and fleet admins:': {
    init: () => import('./commands/init.ts'),
    policy: () => import('./commands/policy.ts'),
    fleet: () => import('./commands/fleet.ts'),
  },
  'For agents:': {
    note: () => import('./commands/note.ts'),
    marker: () => import('./commands/marker.ts'),
    task: () => import('./commands/task.ts'),
    reserve: () => import('./commands/reserve.ts'),
    mail: () => import('./commands/mail.ts'),
    knowledge: () => import('./commands/knowledge.ts'),
    plan: () => import('./commands/plan.ts'),
    mcp: () => import('./commands/mcp.ts'),
  },
  'For programs:': {
    run: () => import('./commands/run.ts'),
    gate: () => import('./commands/gate.ts'),
    emit: () => import('./commands/emit.ts'),
    hook: () => import('./commands/hook.ts'),
  },
};

export const main = (args: readonly string[]): Promise<void> => runProgram(COMMANDS, args);
