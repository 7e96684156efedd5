import { defineConfig } from 'vitest/config';
import { LONG_FORM } from './test/support/long-form.ts';

const NEED_BUILD_OR_MOTO = [
  'test/cli/{diagnose,main}.test.ts',
  'test/cli/policies/remote.test.ts',
  'test/cli/run/monitoring.test.ts',
  'test/demo/start.test.ts',
  'test/exporter/main.test.ts',
  'test/functions/notify/handler.test.ts',
  'test/infra/*.test.ts',
  'test/shared/adapters/aws/{policy-parameters,storage}.test.ts',
  'test/shared/deploy/bundle.test.ts',
];
const testTimeout = LONG_FORM ? 1_800_000 : 60_000;

export default defineConfig({
  test: {
    // The default leaves one core idle, which on two cores is half.
    maxWorkers: '100%',
    projects: [
      {
        test: {
          name: 'fast',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**', ...NEED_BUILD_OR_MOTO],
          // Loading the modules afresh for each file would take as long as the tests do.
          isolate: false,
          testTimeout,
        },
      },
      { test: { name: 'built', include: NEED_BUILD_OR_MOTO, testTimeout } },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          setupFiles: ['test/e2e/set-up.ts'],
          maxConcurrency: 100,
          testTimeout: 420_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
