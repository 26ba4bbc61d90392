import { RecordedFinding } from '../../common/findings-file';

/** The findings of a synth. All paths start at the repository's root. */
export interface Report {
  readonly findings: RecordedFinding[];
  /** Stands in for a finding about a construct, where a format needs a file. */
  readonly projectFile: string;
}

/** Without the suppressed ones, and once each, although several stacks may report the same about one file. */
export function shownIn({ findings }: Report): RecordedFinding[] {
  const keyOf = ({ location, ruleId, severity, message }: RecordedFinding) =>
    JSON.stringify([location, ruleId, severity, message]);
  const active = findings.filter(({ suppressionReason }) => suppressionReason === undefined);
  return [...new Map(active.map((found) => [keyOf(found), found])).values()];
}

/** For formats that show a finding at a line of a file in the repository. */
export function anchored(found: RecordedFinding, { projectFile }: Report) {
  const { file, line = 1, location, message, remedy } = found;
  const text = `${message}\nfix: ${remedy}`;
  if (file !== undefined && !file.startsWith('../')) return { file, line, text };
  return { file: projectFile, line: 1, text: `${location}: ${text}` };
}
