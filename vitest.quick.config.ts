import { defineConfig } from 'vitest/config';
import full from './vitest.config.ts';

export default defineConfig({
  ...full,
  test: {
    ...full.test,
    runner: 'test/support/quick-runner.ts',
    globalSetup: ['test/support/build.ts', 'test/support/quick-home.ts'],
    // Files share workers, so that libraries are loaded once. The runner resets the rest.
    isolate: false,
    maxWorkers: '100%',
  },
});
