import { displayPath, RuleFinding } from '../common/finding';

/** A finding as `--json` prints it. */
export function findingAsJson({ location, ...rest }: RuleFinding): object {
  return { ...rest, file: location && displayPath(location.file), line: location?.line };
}
