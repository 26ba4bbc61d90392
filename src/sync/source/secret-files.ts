import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorMessage } from '../../common/errors';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { baseName, Bytes, isValidText, toLocalPath, toText } from '../entry';
import { groupBy, memoized } from '../lists';
import { Patterns } from '../patterns';
import { negationsIn } from './exclusions';
import { dotGitOf, ignoredByGit } from './git';
import { CheckedPermissionRule } from './permissions';
import { Scanned, Source } from './scan';

const IGNORED_SECRET = defineRule({
  id: 'sync-ignored-secret',
  severity: 'error',
  summary:
    'A source holds a file that git ignores and that looks like a secret, such as `.env` or a private key. ' +
    "It is probably this machine's own, and would replace the host's.",
});

const SECRET_NAMES = [
  /\.env\b.*|.*\.(env|secrets?|p12|pfx|jks|keystore|ppk|kdbx|key)/,
  /\.(envrc|npmrc|pypirc|netrc|pgpass|my\.cnf|git-credentials|htpasswd|dev\.vars|vault[-_]pass\w*)/,
  /id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|credentials|auth\.json|service[-_]?account.*\.json/,
  /\.?(secrets?|credentials)(\.\w+)?\.(json|ya?ml|toml|ini|txt)/,
];
const SECRET_NAME = new RegExp(`^(${SECRET_NAMES.map(({ source }) => source).join('|')})$`, 'i');
const SAMPLE_NAME = /[.-](example|sample|template|dist|defaults|d\.ts|js)$/i;

/** Published packages come with settings and test keys, which are nobody's secret. */
const IN_A_PACKAGE = /(^|\/)(node_modules|site-packages|vendor)\/[^/]+\//;

/** A private key goes by any name, so small files without a telling extension are looked into. */
const MAY_BE_A_KEY = /^\.?[^.]+$|\.(pem|p8|priv|asc)$/;
const KEY_SIZES = { least: 100, most: 32 << 10 };
const PRIVATE_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY/m;

/** Finds the secrets that git ignores, unless a negation in `exclude` or a permission rule names them. */
export function checkIgnoredSecrets(
  source: Source,
  scanned: Scanned[],
  exclude: string[],
  permissionRules: CheckedPermissionRule[],
): RuleFinding[] {
  const isNamed = namedBy([
    ...negationsIn(exclude),
    ...permissionRules.flatMap(({ pattern }) => pattern ?? []),
  ]);
  const suspects = scanned.filter((entry) => looksSecret(source, entry) && !isNamed(entry.path));
  if (suspects.length === 0) return [];

  const root = fs.realpathSync(source.path);
  const paths = new Map(suspects.map((entry) => [path.join(root, toText(entry.path)), toText(entry.path)]));
  const report = (file: string, problem: string) => {
    const subject = paths.get(file)!;
    return finding(IGNORED_SECRET, {
      subject,
      message: `${path.join(source.path, subject)} looks like a secret, and ${problem} It would replace the host's own.`,
      remedy: `Add "/${subject}" to "exclude". If it is meant to be synced, add "!/${subject}" there.`,
    });
  };
  // A submodule answers for its own files.
  const dotGitIn = memoized(dotGitOf);
  return [...groupBy(paths.keys(), (file) => dotGitIn(path.dirname(file)))].flatMap(([dotGit, files]) => {
    try {
      return dotGit ? ignoredByGit(dotGit, files).map((file) => report(file, 'git ignores it.')) : [];
    } catch (error) {
      return files.map((file) =>
        report(file, `git cannot say whether it is ignored (${errorMessage(error)}).`),
      );
    }
  });
}

export function isNamedLikeSecret(path: string): boolean {
  const name = baseName(path);
  return SECRET_NAME.test(name) && !SAMPLE_NAME.test(name);
}

function looksSecret(source: Source, { path, kind, size }: Scanned): boolean {
  if (kind !== 'file' || size === 0) return false;
  const isNamedSo = isNamedLikeSecret(path);
  if (!isNamedSo && (size < KEY_SIZES.least || size > KEY_SIZES.most || !MAY_BE_A_KEY.test(baseName(path))))
    return false;
  if (IN_A_PACKAGE.test(path) || !isValidText(path)) return false;
  return isNamedSo || PRIVATE_KEY.test(fs.readFileSync(toLocalPath(source.localPathOf(path)), 'latin1'));
}

/** `!.env` and `*.key` were written with the secret in mind. `*` and `config/` were not. */
function namedBy(patterns: string[]): (path: Bytes) => boolean {
  const naming = patterns.map((pattern) => {
    const name = baseName(pattern);
    const namesTheKind = SECRET_NAME.test(name) || /\.(pem|p8|priv|asc)$|^id_/.test(name);
    return { name: name.normalize(), namesTheKind, matcher: new Patterns([pattern]) };
  });
  return (file) =>
    naming.some(
      ({ name, namesTheKind, matcher }) =>
        (namesTheKind || name === baseName(toText(file)).normalize()) && matcher.match(file, 'file'),
    );
}
