import { INSTALL_TIMEOUT } from './support/languages';
import { deployAndMove } from './support/whole-app';

test(
  'a Go app deploys from the package, and moves to cdktn without a change',
  () => deployAndMove('go', 'terraform'),
  INSTALL_TIMEOUT,
);
