import { literalValue } from '../../hcl/literal';
import { Step } from '../../hcl/syntax';
import { walk } from '../../hcl/walk';
import { parsedTemplate } from './reader';
import { isTemplate } from './resource';

/** These hold references without the `${...}` around them. */
const BARE_LISTS = ['depends_on', 'replace_triggered_by'];

/** The references in a piece of the configuration, each as its names. A key that is computed is `*`. */
export function referencesIn(json: unknown, isBare = false): string[][] {
  if (typeof json === 'object' && json !== null) {
    return Object.entries(json).flatMap(([key, item]) =>
      referencesIn(item, isBare || BARE_LISTS.includes(key)),
    );
  }
  const template = isBare && !isTemplate(json) ? `\${${json}}` : json;
  const parsed = isTemplate(template) ? parsedTemplate(template) : undefined;
  return [...(parsed ? walk(parsed) : [])].flatMap((node) =>
    node.kind === 'traversal' && node.source.kind === 'reference'
      ? [[node.source.name, ...node.steps.map(nameOf)]]
      : [],
  );
}

function nameOf(step: Step): string {
  if (step.kind === 'attribute') return step.name;
  return step.kind === 'index' ? String(literalValue(step.key) ?? '*') : '*';
}
