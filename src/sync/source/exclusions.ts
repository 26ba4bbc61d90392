import { baseName, Bytes, Kind } from '../entry';
import { groupBy } from '../lists';
import { Patterns } from '../patterns';

// A change to these needs a new version of the snapshot, which remembers what was included.
const TOOLS_OWN = /^(\.git|\.terraform|cdktf\.out|\.groundwork-\d+-\w+)$|\.tfstate(\.|$)|\.tfvars(\.json)?$/;
/** What file managers and editors leave beside the user's files. It differs from one machine to the next. */
const LITTER = /^(\.DS_Store|__MACOSX|Thumbs\.db|[Dd]esktop\.ini)$|^\.[_#]|\.sw[op]$/;

/** Returns a function that says whether the defaults or the user's patterns leave an entry out. */
export function exclusionsBy(exclude: string[]): (path: Bytes, kind: Kind) => boolean {
  const excluded = new Patterns(exclude);
  // `!app/**` is no wish to ship a state file: only a negation that names the kind lifts a default.
  const negated = negationsIn(exclude);
  const lifted = new Map(
    [...groupBy(negated, (pattern) => defaultFor(baseName(pattern)))].map(([byDefault, list]) => [
      byDefault,
      new Patterns(list),
    ]),
  );
  return (path, kind) => {
    const byDefault = defaultFor(baseName(path));
    return (
      (byDefault !== undefined && !lifted.get(byDefault)?.match(path, kind)) || excluded.match(path, kind)
    );
  };
}

export function isLitter(path: Bytes): boolean {
  return path.split('/').some((name) => LITTER.test(name));
}

/** The patterns that start with `!`, without it. */
export function negationsIn(exclude: string[]): string[] {
  return exclude.flatMap((text) => text.match(/(?<=^!).*\S/gm) ?? []);
}

function defaultFor(name: string): string | undefined {
  return (TOOLS_OWN.exec(name) ?? LITTER.exec(name))?.[0];
}
