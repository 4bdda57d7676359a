import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since `npm pack` rebuilds dist/ under whatever else is running.
export default defineConfig({
  test: { include: ['test/package/*.test.ts'], testTimeout: 600_000, hookTimeout: 300_000 },
});
