// Commands in these tests really run, and destroy only files that the test made, inside its scratch project.
import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { openActionContext } from '../../../../relay/ops/action-context.ts';
import { listLosses, restoreLoss, showLoss } from '../../../../relay/ops/undo/actions.ts';
import { Archive } from '../../../../relay/ops/undo/archive.ts';
import { takeCheckpoint } from '../../../../relay/ops/undo/checkpoint.ts';
import { useOps } from '../../../support/ops.ts';

const IDENTITY = { GIT_AUTHOR_NAME: 'dev', GIT_AUTHOR_EMAIL: 'dev@example.com' };

/** Every path beneath a folder with its mode and bytes, apart from git's own folder. */
export function treeOf(folder: string, prefix = ''): Record<string, string> {
  const entries = readdirSync(folder)
    .filter((name) => prefix || name !== '.git')
    .flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(path)}`]];
      const mode = (stats.mode & 0o777).toString(8);
      if (stats.isFile()) return [[prefix + name, `${mode} ${readFileSync(path, 'latin1')}`]];
      return [[`${prefix}${name}/`, mode], ...Object.entries(treeOf(path, `${prefix}${name}/`))];
    });
  return Object.fromEntries(entries);
}

export function useUndo(ops: object = { undo: { lenient: true } }, policy = {}) {
  const dev = useOps(ops, { policy: { packs: ['safety'], ...policy } });
  const env = { ...dev.env, ...IDENTITY, GIT_COMMITTER_NAME: 'dev', GIT_COMMITTER_EMAIL: 'dev@example.com' };
  const sh = (command: string) =>
    spawnSync('bash', ['-c', command], { cwd: dev.project, env, encoding: 'utf8' }).stdout;
  const caller = async (isAgent = false) => {
    dev.clock.now += 10;
    return { ...(await openActionContext(dev.device, dev.world())), isAgent };
  };
  const archive = new Archive(dev.home);

  /** Asks the hook, runs the command unless it is stopped, and reports its end, as an agent does. */
  async function run(command: string, { reportsEnd = true } = {}) {
    dev.clock.now += 10;
    const answer = await dev.shell(command);
    if (answer.verdict !== 'none') return answer;
    sh(command);
    return { ...answer, ended: reportsEnd ? await dev.ran(command) : undefined };
  }

  return {
    ...dev,
    ...{ sh, run, archive },
    commit: () => sh('git add -A && git commit -qm Work'),
    state: () => ({
      tree: treeOf(dev.project),
      git: sh('git ls-files -s; git for-each-ref; git symbolic-ref HEAD; git stash list --format="%H %gs"'),
    }),
    checkpoint: () => takeCheckpoint({ archive, world: dev.world(), env: dev.env }),
    list: async () => (await listLosses(await caller(), { limit: 100 })).data,
    show: async (id?: string, isAgent = false) => (await showLoss(await caller(isAgent), id, [])).lines.join('\n'),
    restore: async (id?: string, paths: string[] = [], isAgent = false) =>
      restoreLoss(
        await caller(isAgent),
        id,
        paths.map((path) => join(dev.project, path)),
      ),
  };
}
