import { expect, test } from 'vitest';
import { useTasks } from '../../../support/tasks.ts';

const manifest = (fields) => JSON.stringify(fields, undefined, 2);
const touching = (...names) => Object.fromEntries(names.map((name) => [name, `touch ${name}`]));

const { touched, places, steps } = useTasks({
  'package.json': manifest({
    name: 'root',
    workspaces: ['packages/*', '!packages/old'],
    scripts: {
      ...touching('pretest', 'test', 'posttest', 'build', 'postinstall', 'prepare', 'prepack', 'preversion', 'stop'),
      ...touching('start', 'lint:js', 'lint:css', 'lint:css:fix', 'add'),
      again: 'npm run again && touch again',
      both: 'npm run build && npm run lint:js',
    },
  }),
  'packages/a/package.json': manifest({ name: '@x/a', scripts: touching('build') }),
  'packages/b/package.json': manifest({
    name: 'b',
    dependencies: { '@x/a': '*' },
    scripts: touching('build', 'prepare'),
  }),
  'packages/old/package.json': manifest({ name: 'old', scripts: touching('build') }),
  'berry/package.json': manifest({ packageManager: 'yarn@4.1.0', scripts: touching('prebuild', 'build') }),
  'quiet/package.json': `\uFEFF${manifest({ scripts: touching('prebuild', 'build', 'prepare') }).replaceAll('\n', '\r\n')}`,
  'quiet/.npmrc': 'ignore-scripts=true\n',
});

test.for([
  ['npm test', 'pretest test posttest'],
  ['npm t --ignore-scripts', 'test'],
  ['npm run-script -s build', 'build'],
  ['npm run build x --flag -- y', 'build x y'],
  ['npm run', ''],
  ['npm run missing', ''],
  ['npm restart', 'stop start'],
  ['npm run both', 'build lint:js'],
  ['npm run again', 'again'],
  ['cd src && npm run build', 'build'],
  ['npm --prefix packages/a run build', 'packages/a/build'],
  ['npm run build -w b', 'packages/b/build'],
  ['npm run build --workspace=packages/a', 'packages/a/build'],
  ['npm run build --workspaces --if-present', 'packages/a/build packages/b/build'],
  ['npm ci', 'packages/b/prepare postinstall prepare'],
  ['npm install left-pad', ''],
  ['npm install --ignore-scripts', ''],
  ['npm pack', 'prepack prepare'],
  ['npm version', ''],
  ['npm version patch', 'preversion'],
  ['cd quiet && npm install && npm run build', 'quiet/build'],
  ['pnpm build x', 'build x'],
  ['pnpm test', 'pretest test posttest'],
  ['pnpm add left-pad', ''],
  ['pnpm run add', 'add'],
  ['pnpm touch program', 'program'],
  ['pnpm -r build', 'packages/a/build packages/b/build'],
  ['pnpm --filter a run build', 'packages/a/build'],
  ['pnpm -F b... build', 'packages/b/build packages/a/build'],
  ['pnpm -F "./packages/*" -F "!b" build', 'packages/a/build'],
  ['pnpm -r exec touch x', 'packages/a/x packages/b/x'],
  ['pnpm -C packages/a -w build', 'build'],
  ['pnpm run "/^lint:css.*/"', 'lint:css lint:css:fix'],
  ['yarn', 'packages/b/prepare postinstall prepare'],
  ['yarn --version', ''],
  ['yarn test', 'pretest test posttest'],
  ['yarn --cwd berry build', 'berry/build'],
  ['yarn run touch program', 'program'],
  ['yarn workspace b build', 'packages/b/build'],
  ['yarn workspaces run build', 'packages/a/build packages/b/build'],
  ['yarn workspaces foreach -A --include b run build', 'packages/b/build'],
  ['bun test', ''],
  ['bun run test', 'pretest test posttest'],
  ['bun lint:js', 'lint:js'],
  ['bun --filter "*" build', 'packages/a/build packages/b/build'],
  ['node --run test -- x', 'test x'],
  ['corepack pnpm build', 'build'],
  ['ssh host npm run build', ''],
  ['npm pkg set scripts.fresh="touch fresh" && npm run fresh', 'package.json fresh'],
  ['npm pkg delete scripts.build && npm run build', 'package.json'],
  [`echo '{"scripts": {"build": "touch new"}}' > package.json; npm run build`, 'package.json new'],
])('%s', ([command, expected]) => {
  expect(touched(command)).toBe(expected);
});

test('a step has the line of each script that leads to it', () => {
  expect(places('npm run both')).toEqual(['package.json:23 package.json:11', 'package.json:23 package.json:18']);
});

test.for(['npm run "$NAME"', 'cd "$DIR" && npm test', 'generate > package.json; npm test'])(
  '%s is opaque',
  (command) => {
    expect(steps(command).map((step) => step.opaque)).toContain('file');
  },
);
