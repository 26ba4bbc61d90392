import { UserError } from '../../common/errors';
import { ancestorsOf, Bytes, isSafeRelativePath, Kind, toBytes, toText } from '../../sync/entry';
import { GeneratedEntry } from '../../sync/job';
import { describePermissions, keyOf } from '../../sync/source/listing';
import { permissionsBy, Rule } from '../../sync/source/permissions';
import { readEntries } from '../../sync/source/staged-tree';
import { literal } from '../../wiring/escape';
import { requireKnown } from './options';
import { GeneratedFile } from './props';
import { Source } from './source';
import { asTemplate, fingerprint, hasTokens, tokensIn } from './tokens';

export interface Generated {
  /** The files, after the folders that they need and the source lacks. */
  readonly entries: GeneratedEntry[];
  /** What the plan shows of each, ready for the configuration. */
  readonly triggers: Record<string, string>;
  readonly hidden: string[];
}

export function planGeneratedFiles(files: GeneratedFile[], source: Source, rules: Rule[]): Generated {
  const generated: Generated = { entries: [], triggers: {}, hidden: [] };
  if (files.length === 0) return generated;
  const kinds = new Map<Bytes, Kind>(
    readEntries(source.absoluteFolder, source).map(({ path, kind }) => [path, kind]),
  );
  const permissionsOf = permissionsBy(rules);

  const add = (path: Bytes, kind: Kind, mode: number, text?: string, version?: string) => {
    if (kind === 'folder' && kinds.get(path) === 'folder') return;
    if (kinds.has(path)) {
      throw new UserError(
        `A generated file needs the path "${toText(path)}", which is taken. Exclude or rename one.`,
      );
    }
    kinds.set(path, kind);
    const permissions = permissionsOf(path, kind, mode);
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
    for (const folder of [...ancestorsOf([toBytes(path)])].reverse()) add(folder, 'folder', 0o755);
    const version = contentVersion === undefined ? fingerprint(content) : asTemplate(contentVersion);
    add(toBytes(path), 'file', sensitive ? 0o600 : 0o644, content, version);
    if (sensitive) generated.hidden.push(content, ...tokensIn(content));
  }
  return generated;
}
