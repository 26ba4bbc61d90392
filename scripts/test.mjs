// Sets up what is missing, compiles the package and runs the tests. Arguments go to jest.
import { ensureDependencies, ensureTools, run, testTools } from './tools.mjs';

ensureDependencies();
ensureTools(testTools);
run('npx', ['projen', 'compile-all']);
run('npx', ['jest', ...process.argv.slice(2)]);
