import { INSTALL_TIMEOUT } from './support/languages';
import { deployAndMove } from './support/whole-app';

test(
  'a Python app deploys from the package, and moves to cdktn without a change',
  () => deployAndMove('python', 'tofu'),
  INSTALL_TIMEOUT,
);
