import { defineRule, displayPath, finding, RuleFinding } from '../../common/finding';
import type { CarriedNode } from './carried-node';

const NEEDS_NODE = defineRule({
  id: 'runner-needs-node',
  severity: 'warning',
  summary:
    'A stack that syncs or downloads has a `cloud` block or the `remote` backend, and carries no Node. ' +
    "HCP Terraform's workers have none.",
});

const WRONG_SYSTEM = defineRule({
  id: 'runner-node-platform',
  severity: 'warning',
  summary: 'A stack with a `cloud` block or the `remote` backend carries a Node that is not for Linux.',
});

/** Checks a stack that uses the runner and may run remotely. */
export function checkRemoteRunner(node: CarriedNode | undefined): RuleFinding[] {
  if (node?.system === 'Linux') return [];
  const remedy =
    'Call Runner.of(app).carryNode(path) with bin/node of the official linux-x64 build. ' +
    'If the workspace runs locally, or on agents that have Node, suppress this rule.';
  if (!node) {
    const message = "This stack starts Node during plan and apply, and HCP Terraform's workers have none.";
    return [finding(NEEDS_NODE, { message, remedy })];
  }
  const message = `${displayPath(node.file)} is for ${node.system}, and HCP Terraform's workers run Linux.`;
  return [finding(WRONG_SYSTEM, { message, remedy })];
}
