import { Bytes } from '../entry';

/** The host's side of a session. */
export const SCRIPTS = withoutComments([
  require('../scripts/session.sh'),
  require('../scripts/watchdog.sh'),
  require('../scripts/open.sh'),
  require('../scripts/survey.sh'),
  require('../scripts/claim.sh'),
  require('../scripts/inspect.sh'),
  require('../scripts/files.sh'),
  require('../scripts/transfer.sh'),
  require('../scripts/hooks.sh'),
  require('../scripts/gate.sh'),
  require('../scripts/rollback.sh'),
  require('../scripts/spelling.sh'),
  require('../scripts/purge.sh'),
  require('../scripts/releases.sh'),
]);

/** Indentation and empty lines go too. */
function withoutComments(scripts: string[]): Bytes {
  return scripts.join('\n').replace(/^\s*(#.*\n\s*)*/gm, '');
}
