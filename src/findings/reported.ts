import { IConstruct } from 'constructs';
import { displayPath, formatFinding, formatLocation, RuleFinding } from '../common/finding';
import { applyPolicy } from './policy';
import { Finding, Severity } from './types';

/** A finding on a construct, after that construct's severity overrides and suppressions. */
export interface Reported {
  readonly construct: IConstruct;
  readonly found: RuleFinding;
  readonly text: string;
  readonly data: Finding;
}

export function reportedOn(construct: IConstruct, original: RuleFinding): Reported {
  const found = applyPolicy(construct, original);
  const { location, severity, ...rest } = found;
  const constructPath = construct.node.path;
  const data: Finding = {
    ...rest,
    severity: severity as Severity,
    location: location ? formatLocation(location) : constructPath || 'app',
    constructPath,
    file: location && displayPath(location.file),
    line: location?.line,
  };
  return { construct, found, text: formatFinding(found, data.location), data };
}

export function failsSynth({ data }: Reported): boolean {
  return data.severity === Severity.ERROR && data.suppressionReason === undefined;
}

export function distinct(reported: Reported[], keyOf: (each: Reported) => string): Reported[] {
  return [...new Map(reported.map((each) => [keyOf(each), each])).values()];
}
