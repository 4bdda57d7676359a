import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/agents/**', 'test/browser/**'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Much of the time goes on waiting for processes, so two cores have room for more than one file.
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
});
