import { UserError } from '../../common/errors';
import { ancestorsOf, baseName, Bytes, isSafeRelativePath, Kind, toBytes, toText } from '../../sync/entry';
import { GeneratedEntry } from '../../sync/job';
import { describePermissions, keyOf } from '../../sync/source/listing';
import { Permissions, permissionsBy, CheckedPermissionRule } from '../../sync/source/permissions';
import { literal, literalAroundTokens, splitAtTokens } from '../../cdktf/escape';
import { requireKnown } from './options';
import { GeneratedFile } from './props';
import { Source } from './source';
import { fingerprint, hasTokens, tokensIn } from './tokens';

export interface Generated {
  /** The files, after the folders that they need and the source lacks. */
  readonly entries: GeneratedEntry[];
  /** What the plan shows of each, ready for the configuration. */
  readonly triggers: Record<string, string>;
  readonly hidden: string[];
}

export function planGeneratedFiles(
  files: GeneratedFile[],
  source: Source,
  rules: CheckedPermissionRule[],
): Generated {
  const generated: Generated = { entries: [], triggers: {}, hidden: [] };
  if (files.length === 0) return generated;
  const kinds = new Map<Bytes, Kind>(source.scanned.map(({ path, kind }) => [path, kind]));

  const add = (path: Bytes, kind: Kind, permissions: Permissions, text?: string, version?: string) => {
    if (kind === 'folder' && kinds.get(path) === 'folder') return;
    if (kinds.has(path)) {
      throw new UserError(
        `A generated file needs the path "${toText(path)}", which is taken. Exclude or rename one.`,
      );
    }
    kinds.set(path, kind);

    generated.entries.push({ path, text, ...permissions });
    generated.triggers[literal(keyOf({ path, kind }))] =
      `${literal(describePermissions(permissions))} ${version ?? ''}`.trim();
  };

  for (const { path, content, sensitive = hasTokens(content), contentVersion } of files) {
    requireKnown("A generated file's path", [path]);
    if (!isSafeRelativePath(path)) {
      throw new UserError(
        `A generated file's path is relative to the destination, as in "conf/app.env", not "${path}".`,
      );
    }
    const bytes = toBytes(path);
    for (const folder of [...ancestorsOf([bytes])].reverse())
      add(folder, 'folder', permissionsBy(rules)(folder, 'folder', 0o755));
    // A rule for many files, such as `*`, was not written with this secret in mind.
    const forSecret = (rule: CheckedPermissionRule) =>
      baseName(rule.pattern) === baseName(path) ? rule : { ...rule, mode: rule.mode && rule.mode & 0o700 };
    const permissions = permissionsBy(sensitive ? rules.map(forSecret) : rules)(
      bytes,
      'file',
      sensitive ? 0o600 : 0o644,
    );
    const literalText = splitAtTokens(content)
      .filter((_, index) => index % 2 === 0)
      .join('\0');
    const version =
      contentVersion === undefined
        ? fingerprint(content)
        : `${literalAroundTokens(contentVersion)} ${fingerprint(literalText)}`;
    add(bytes, 'file', permissions, content, version);
    if (sensitive) generated.hidden.push(content, ...tokensIn(content));
  }
  return generated;
}
