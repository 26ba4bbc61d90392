module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 180_000,
  // Tests mostly wait for child processes, so they use every core.
  maxWorkers: '100%',
  transform: { '\\.(ts|sh)$': '<rootDir>/test/support/transform.js' },
  moduleNameMapper: { '^cdktf-groundwork$': '<rootDir>' },
};
