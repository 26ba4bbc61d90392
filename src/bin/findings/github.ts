import { Level } from '../../common/finding';
import { anchored, Report, shownIn } from './report';

const COMMANDS: Record<Level, string> = {
  error: 'error',
  warning: 'warning',
  info: 'notice',
  unknown: 'notice',
};

/** Workflow commands, which GitHub Actions turns into annotations on the pull request. */
export function asAnnotations(report: Report): string {
  return shownIn(report)
    .map((found) => {
      const { file, line, text } = anchored(found, report);
      const properties = `file=${escapeProperty(file)},line=${line},title=${escapeProperty(found.ruleId)}`;
      return `::${COMMANDS[found.severity]} ${properties}::${escapeMessage(text)}\n`;
    })
    .join('');
}

function escapeMessage(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent);
}

function escapeProperty(text: string): string {
  return text.replace(/[%\r\n:,]/g, encodeURIComponent);
}
