import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    // The clients spend much of their time waiting, so two cores have room for three.
    maxWorkers: 3,
  },
});
