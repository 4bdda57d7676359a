import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: process.env.HOLDGATE_LONG ? 600_000 : 120_000,
    // The clients spend much of their time waiting, so two cores have room for three.
    maxWorkers: 3,
  },
});
