import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** It is by far the longest file, and would otherwise start last and end alone. */
class ConformanceFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (moduleId.endsWith('/conformance.test.ts') ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: process.env.HOLDGATE_LONG ? 600_000 : 120_000,
    // The clients spend much of their time waiting, so two cores have room for three.
    maxWorkers: 3,
    sequence: { sequencer: ConformanceFirst },
  },
});
