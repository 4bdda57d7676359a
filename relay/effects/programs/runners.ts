import type { Programs, Row } from './row.ts';
import { tasks } from './tasks.ts';

const nodeRunner: Row = { options: '-p|--package= -c|--call=shell -y|--yes --no-install --bun', operands: 'command' };

const pythonRunner: Row = {
  options: `--with= --with-requirements= --from= --spec= -p|--python= --project= --directory=cwd --env-file= --extra= --group=
    --package= --index= -m|--module`,
  operands: 'command',
  language: 'python',
  special: 'python',
};

/** pnpm, yarn and bun run any word that is not a subcommand as a program, so those that share a program's name are listed. */
const ownCommands: Programs = {
  'install i': {},
  'remove rm uninstall': {},
  link: {},
  unlink: {},
  patch: {},
  env: {},
  test: {},
};

/** Package managers, as far as they run other programs. Their scripts are read by ../tasks/. */
export const runners: Programs = {
  ...tasks,
  'npx bunx pnpx': nodeRunner,
  npm: { options: '-w|--workspace= --prefix=', subcommands: { 'exec x': { ...nodeRunner, help: '' } } },
  pnpm: {
    options: '-F|--filter= -C|--dir=cwd -r|--recursive',
    operands: 'command',
    subcommands: { ...ownCommands, exec: nodeRunner, dlx: nodeRunner },
  },
  yarn: {
    options: '--cwd=cwd',
    operands: 'command',
    subcommands: { ...ownCommands, exec: nodeRunner, dlx: nodeRunner },
  },
  bun: {
    options: '-e|--eval|-p|--print=code --cwd=cwd -v|--version',
    language: 'javascript',
    operands: 'script text...',
    dryRun: '-v',
    subcommands: { ...ownCommands, x: nodeRunner, run: { language: 'javascript', operands: 'script text...' } },
  },
  uvx: pythonRunner,
  uv: {
    options: '--directory=cwd --project=',
    subcommands: { run: pythonRunner, tool: { subcommands: { run: pythonRunner } } },
  },
  'poetry pipenv pdm hatch pipx rye pixi': { subcommands: { run: pythonRunner } },
  'conda mamba micromamba': {
    subcommands: { run: { options: '-n|--name= -p|--prefix= --cwd=cwd', operands: 'command' } },
  },
  'bundle rbenv pyenv asdf': { subcommands: { exec: { operands: 'command' } } },
  corepack: { operands: 'command' },
};
