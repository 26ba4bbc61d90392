import { baseName, Bytes, Kind } from '../entry';
import { groupBy } from '../lists';
import { Patterns } from '../patterns';

/** A change here needs a new version of the snapshot, which remembers what was included. */
const EXCLUDED_BY_DEFAULT =
  /^(\.git|\.terraform|cdktf\.out|\.groundwork-\d+-\w+)$|\.tfstate(\.|$)|\.tfvars(\.json)?$/;

/** Returns a function that says whether the defaults or the user's patterns leave an entry out. */
export function exclusionsBy(exclude: string[]): (path: Bytes, kind: Kind) => boolean {
  const excluded = new Patterns(exclude);
  // `!app/**` is no wish to ship a state file: only a negation that names the kind lifts a default.
  const negated = exclude.flatMap((text) => text.match(/(?<=^!).*\S/gm) ?? []);
  const lifted = new Map(
    [...groupBy(negated, (pattern) => defaultFor(baseName(pattern)))].map(([byDefault, list]) => [
      byDefault,
      new Patterns(list),
    ]),
  );
  return (path, kind) => {
    const byDefault = defaultFor(path.slice(path.lastIndexOf('/') + 1));
    return (
      (byDefault !== undefined && !lifted.get(byDefault)?.match(path, kind)) || excluded.match(path, kind)
    );
  };
}

function defaultFor(name: string): string | undefined {
  return EXCLUDED_BY_DEFAULT.exec(name)?.[0];
}
