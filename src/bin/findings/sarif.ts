import { Level } from '../../common/finding';
import { PACKAGE } from '../package';
import { anchored, Report, shownIn } from './report';

const LEVELS: Record<Level, string> = { error: 'error', warning: 'warning', info: 'note', unknown: 'note' };

/** SARIF 2.1.0. Suppressed findings are left out, because GitHub would show them as open alerts. */
export function asSarif(report: Report): string {
  const findings = shownIn(report);
  const ruleIds = [...new Set(findings.map(({ ruleId }) => ruleId))];
  const results = findings.map((found) => {
    const { file, line, text } = anchored(found, report);
    const location = {
      physicalLocation: {
        artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' },
        region: { startLine: line },
      },
      logicalLocations: found.constructPath ? [{ fullyQualifiedName: found.constructPath }] : undefined,
    };
    return {
      ruleId: found.ruleId,
      ruleIndex: ruleIds.indexOf(found.ruleId),
      level: LEVELS[found.severity],
      message: { text },
      locations: [location],
    };
  });
  const driver = { name: PACKAGE.name, version: PACKAGE.version, rules: ruleIds.map((id) => ({ id })) };
  const log = {
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, results }],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}
