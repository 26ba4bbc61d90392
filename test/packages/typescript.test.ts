import { INSTALL_TIMEOUT } from './support/languages';
import { deployAndMove } from './support/whole-app';

test(
  'a TypeScript app deploys from the package, and moves to cdktn without a change',
  () => deployAndMove('typescript', 'terraform'),
  INSTALL_TIMEOUT,
);
