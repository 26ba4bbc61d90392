module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 180_000,
  // Some tests wait for a timer, and the extra worker keeps the cores busy meanwhile.
  maxWorkers: require('node:os').availableParallelism() + 1,
  // Synth prints its warnings, which would bury the failures.
  silent: true,
  transform: { '\\.(ts|sh)$': '<rootDir>/test/support/transform.js' },
  moduleNameMapper: { '^cdktf-groundwork$': '<rootDir>' },
};
