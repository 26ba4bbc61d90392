// Sets up what is missing, compiles the package and runs the tests. Arguments go to jest.
import { ensureDependencies, ensureTools, run, testTools } from './tools.mjs';

const jestArguments = process.argv.slice(2);

ensureDependencies();
ensureTools(testTools);
run('npx', ['projen', 'compile-all']);
// Otherwise each of the workers that need the packages would build them.
if (jestArguments.length === 0 || jestArguments.includes('test/packages')) {
  run(process.execPath, ['scripts/package.mjs']);
}
run('npx', ['jest', ...jestArguments]);
