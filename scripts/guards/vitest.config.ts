import { defineConfig } from 'vitest/config';

// It starts once for each guard, so main.ts starts PostgreSQL, and Node itself loads the source, through its cache.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    experimental: { viteModuleRunner: false, nodeLoader: false },
    reporters: ['json'],
    maxWorkers: 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
