import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    maxWorkers: 2,
  },
});
