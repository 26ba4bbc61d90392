import { Construct } from 'constructs';
import { literal, literalAroundTokens } from '../../cdktf/escape';
import { knownSecretsIn } from '../../cdktf/known-secrets';
import { UserError } from '../../common/errors';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import {
  ancestorsOf,
  baseName,
  Bytes,
  isSafeRelativePath,
  Kind,
  octal,
  toBytes,
  toText,
} from '../../sync/entry';
import { GeneratedEntry } from '../../sync/job';
import { describePermissions, keyOf } from '../../sync/source/listing';
import { CheckedPermissionRule, Permissions, permissionsBy } from '../../sync/source/permissions';
import { Scanned } from '../../sync/source/scan';
import { Baseline } from './baseline';
import { requireKnown } from './options';
import { GeneratedFile } from './props';
import { Secrecy, secrecyOf } from './secrecy';
import { fingerprint, hasTokens, textAroundTokens, tokensIn } from './tokens';

const KEPT_PRIVATE = defineRule({
  id: 'sync-generated-private',
  severity: 'warning',
  summary:
    'A generated file is closed to other users although nothing says that it should be, or although a ' +
    'permission rule for many files would open it. A service may be unable to read it.',
});

export interface Generated {
  /** The files, after the folders that they need and the source lacks. */
  readonly entries: GeneratedEntry[];
  /** What the plan shows of each, ready for the configuration. It starts with the mode, or the former one. */
  readonly triggers: Record<string, string>;
  readonly hidden: string[];
  readonly findings: RuleFinding[];
}

/** `shared` are the shared paths of releases, whose folders need permissions although no source has them. */
export function planGeneratedFiles(
  scope: Construct,
  files: GeneratedFile[],
  scanned: Scanned[],
  permissionRules: CheckedPermissionRule[],
  shared: string[],
): Generated {
  const generated: Generated = { entries: [], triggers: {}, hidden: [], findings: [] };
  if (files.length + shared.length === 0) return generated;
  const kinds = new Map(scanned.map(({ path, kind }) => [path, kind]));
  const permissionsOf = permissionsBy(permissionRules);

  const add = (entry: GeneratedEntry, version = '') => {
    const { path, formerMode = entry.mode } = entry;
    const kind: Kind = entry.text === undefined ? 'folder' : 'file';
    if (kind === 'folder' && kinds.get(path) === 'folder') return;
    if (kinds.has(path)) {
      throw new UserError(
        `A generated file needs the path "${toText(path)}", which is taken. Exclude or rename one.`,
      );
    }
    kinds.set(path, kind);
    generated.entries.push(entry);
    generated.triggers[literal(keyOf({ path, kind }))] =
      `${literal(describePermissions({ ...entry, mode: formerMode }))} ${version}`.trim();
  };

  for (const file of files) {
    const path = checkedPath(file.path);
    for (const folder of [...ancestorsOf([path])].reverse()) {
      add({ path: folder, ...permissionsOf(folder, 'folder', 0o755) });
    }
    const secrecy = secrecyOf(scope, file);
    const ordinary = permissionsOf(path, 'file', 0o644);
    const closed = privatePermissions(file.path, permissionRules);
    const permissions = secrecy === 'public' ? ordinary : closed;
    const wasClosed = file.sensitive === undefined && hasTokens(file.content);
    const formerMode = wasClosed && closed.mode !== permissions.mode ? closed.mode : undefined;
    add({ path, text: file.content, ...permissions, formerMode }, versionOf(file));
    generated.findings.push(...explainPrivacy(file.path, secrecy, permissions, ordinary));
    generated.hidden.push(...knownSecretsIn(scope, file.content));
    if (secrecy !== 'public') generated.hidden.push(file.content, ...tokensIn(file.content));
  }
  for (const path of shared) {
    // With its final slash, a shared folder is among its own ancestors.
    for (const folder of [...ancestorsOf([toBytes(path)])].reverse()) {
      if ((kinds.get(folder) ?? 'folder') !== 'folder') break;
      add({ path: folder, ...permissionsOf(folder, 'folder', 0o755) });
    }
  }
  return generated;
}

/** Lets Terraform choose between the two modes of each file that has a former one. */
export function withChosenModes(generated: Generated, baseline: Baseline): Generated {
  const triggers = { ...generated.triggers };
  const entries = generated.entries.map((entry) => {
    const { path, mode, formerMode } = entry;
    if (formerMode === undefined) return entry;
    const chosenMode = baseline.modeOf(path, formerMode, mode);
    const key = literal(keyOf({ path, kind: 'file' }));
    triggers[key] = chosenMode + triggers[key]!.slice(octal(formerMode).length);
    return { ...entry, chosenMode };
  });
  return { ...generated, entries, triggers };
}

function checkedPath(path: string): Bytes {
  requireKnown("A generated file's path", [path]);
  if (isSafeRelativePath(path)) return toBytes(path);
  throw new UserError(
    `A generated file's path is relative to the destination, as in "conf/app.env", not "${path}".`,
  );
}

function versionOf({ content, contentVersion }: GeneratedFile): string {
  if (contentVersion === undefined) return fingerprint(content);
  return `${literalAroundTokens(contentVersion)} ${fingerprint(textAroundTokens(content))}`;
}

/** A rule for many files, such as `*`, was not written with this secret in mind, and opens it to nobody. */
function privatePermissions(path: string, permissionRules: CheckedPermissionRule[]): Permissions {
  const narrowed = permissionRules.map((rule) =>
    baseName(rule.pattern ?? path) === baseName(path)
      ? rule
      : { ...rule, mode: rule.mode && rule.mode & 0o700 },
  );
  return permissionsBy(narrowed)(toBytes(path), 'file', 0o600);
}

function explainPrivacy(path: string, secrecy: Secrecy, given: Permissions, ordinary: Permissions) {
  if (given.mode === ordinary.mode || (secrecy === 'secret' && !ordinary.explicit)) return [];
  const reason = secrecy === 'secret' ? 'it counts as a secret' : 'its value from Terraform may be a secret';
  return [
    finding(KEPT_PRIVATE, {
      subject: path,
      message: `${path} gets mode ${octal(given.mode)} and not ${octal(ordinary.mode)}, because ${reason}.`,
      remedy: ordinary.explicit
        ? `Set "sensitive: false" on it, or give its mode in a last rule with the pattern "${path}".`
        : 'Set "sensitive: false" on it if other users may read it, and otherwise "sensitive: true".',
    }),
  ];
}
