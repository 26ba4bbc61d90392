import { App } from 'cdktf';
import { IConstruct } from 'constructs';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { suppresses, Suppression, suppressionsOn } from './policy';
import { Reported, reportedOn } from './reported';

const UNUSED = defineRule({
  id: 'suppression-unused',
  severity: 'warning',
  summary: 'A suppression matches no finding: its cause is gone, or it has the wrong construct or subject.',
});

export function unusedSuppressions(app: App, reported: Reported[]): Reported[] {
  return app.node.findAll().flatMap((construct) =>
    suppressionsOn(construct)
      .filter(({ ruleId }) => ruleId !== UNUSED.id)
      .flatMap((suppression) => checkSuppression(construct, suppression, reported))
      .map((found) => reportedOn(construct, found)),
  );
}

function checkSuppression(owner: IConstruct, suppression: Suppression, reported: Reported[]): RuleFinding[] {
  const { ruleId, subject } = suppression;
  const isBelow = ({ construct }: Reported) => construct.node.scopes.includes(owner);
  const matches = reported.filter(({ found }) => suppresses(suppression, found));
  if (matches.some(isBelow)) return [];

  const isOpen = ({ data }: Reported) => data.suppressionReason === undefined;
  const elsewhere = matches.find(isOpen);
  const otherSubject = reported.find((each) => each.found.ruleId === ruleId && isBelow(each) && isOpen(each));
  let remedy = 'Remove it.';
  if (elsewhere) {
    remedy = `The finding belongs to ${elsewhere.data.constructPath || 'the App'}. Add the suppression there.`;
  } else if (otherSubject?.found.subject !== undefined) {
    remedy = `The rule has found "${otherSubject.found.subject}" here. Correct the subject, or remove the suppression.`;
  }
  const what = subject === undefined ? `"${ruleId}"` : `"${ruleId}" for "${subject}"`;
  return [
    finding(UNUSED, { subject: ruleId, message: `The suppression of ${what} matches nothing.`, remedy }),
  ];
}
