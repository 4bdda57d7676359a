import { expect, test } from 'vitest';
import { useOps } from '../../../support/ops.ts';

test("the lead may run the project's committed build, but not a script or a command of its own", async () => {
  const box = useOps({ delegation: {} });
  const isRefused = async (command) => (await box.shell(command)).verdict === 'deny';
  box.write('build.sh', 'echo built > dist/index.js\n');
  box.write('with-env.sh', 'exec "$@"\n');
  expect(await isRefused('./build.sh')).toBe(true);
  box.git('add', 'build.sh', 'with-env.sh');
  box.git('commit', '-m', 'Add scripts');
  expect(await isRefused('./build.sh')).toBe(false);
  expect(await isRefused('./with-env.sh ./build.sh')).toBe(false);
  expect(await isRefused('./with-env.sh touch src/a.ts')).toBe(true);
  expect(await isRefused('./build.sh > src/a.ts')).toBe(true);
  box.write('build.sh', 'echo built > src/index.ts\n');
  expect(await isRefused('./build.sh')).toBe(true);
});
