import { Bytes, Kind, LINK_MODE, Ownership } from '../entry';
import { Patterns } from '../patterns';

/** A user's `PermissionRule`, with its modes as numbers. */
export interface CheckedPermissionRule extends Ownership {
  /** Absent for the one file of a `SyncedFile`. */
  readonly pattern?: string;
  readonly mode?: number;
  readonly directoryMode?: number;
}

export interface Permissions extends Ownership {
  readonly mode: number;
  /** A rule gave the mode, so it holds even for what was on the host before us. */
  readonly explicit: boolean;
}

/** Returns a function that gives an entry's permissions on the host. Later rules win. */
export function permissionsBy(
  rules: CheckedPermissionRule[],
): (path: Bytes, kind: Kind, sourceMode: number) => Permissions {
  const compiled = rules.map((rule) => ({ rule, patterns: new Patterns([rule.pattern ?? '*']) }));
  return (path, kind, sourceMode) => {
    let ruled: number | undefined;
    let owner: string | undefined;
    let group: string | undefined;
    for (const { rule, patterns } of compiled) {
      if (!patterns.match(path, kind)) continue;
      ruled = (kind === 'folder' ? rule.directoryMode : rule.mode) ?? ruled;
      owner = rule.owner ?? owner;
      group = rule.group ?? group;
    }
    const mode = kind === 'link' ? LINK_MODE : (ruled ?? narrow(kind, sourceMode));
    return { mode, explicit: ruled !== undefined, owner, group };
  };
}

function narrow(kind: Kind, mode: number): number {
  // Windows reports no search bit on folders.
  return process.platform === 'win32' && kind === 'folder' ? 0o755 : mode & 0o755;
}
