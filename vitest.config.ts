import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // What esbuild makes of `with { type: 'text' }`.
  plugins: [
    {
      name: 'text',
      transform: (code, id) =>
        /\.sh$|\/dashboard\/assets\//.test(id) ? `export default ${JSON.stringify(code)}` : null,
    },
  ],
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/agents/**', 'test/browser/**', 'test/package/**'],
    // Tests see no organisation, even on a machine that has one.
    env: { HOLDGATE_MANAGED_DIR: '/nonexistent/holdgate' },
    globalSetup: 'test/support/build.ts',
    testTimeout: process.env.HOLDGATE_LONG ? 1_800_000 : 120_000,
    hookTimeout: 60_000,
    // Much of the time goes on waiting for processes, so two cores have room for more than one file.
    maxWorkers: Math.max(4, availableParallelism() - 1),
  },
});
