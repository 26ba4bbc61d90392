import { defineRule, finding, RuleFinding } from '../common/finding';
import { BUILT_IN_PROVIDER, providerAddress } from './address';
import { LockRecord, moduleKey, moduleLabel } from './record';
import { StackRequest } from './request';
import { isConstraint } from './versions';

const INVALID = defineRule({
  id: 'lock-requirement-invalid',
  severity: 'error',
  summary: "A provider's source or version constraint is one that Terraform refuses, such as `^1.2`.",
});
const MODULE_UNKNOWN = defineRule({
  id: 'lock-module-unknown',
  severity: 'unknown',
  summary:
    'The providers of a module are not known: it is remote and not recorded yet, or it cannot be read. The stack keeps every lock entry meanwhile.',
});

export interface Needs {
  /** The constraints on each provider, by address. */
  readonly providers: Map<string, string[]>;
  /** False while a module may need more. */
  readonly complete: boolean;
  readonly findings: RuleFinding[];
}

/** The providers that a stack's lock file must have, with those recorded for its remote modules. */
export function needsOf(request: StackRequest, record: LockRecord): Needs {
  const recorded = request.remoteModules.flatMap((call) => record.modules.get(moduleKey(call)) ?? []);
  const providers = new Map<string, string[]>();
  const unknown = unknownModules(request, record);
  const findings = [...unknown];
  for (const { source, constraint } of [...request.providers, ...recorded]) {
    const address = providerAddress(source, request.engine);
    if (address === BUILT_IN_PROVIDER) continue;
    if (!address) findings.push(invalidSource(source));
    else if (!isConstraint(constraint)) findings.push(invalidConstraint(address, constraint));
    else providers.set(address, [...(providers.get(address) ?? []), constraint]);
  }
  return { providers, complete: unknown.length === 0, findings };
}

function unknownModules({ remoteModules, unreadModules }: StackRequest, record: LockRecord): RuleFinding[] {
  const meanwhile =
    'The stack keeps every lock entry, and `init -lockfile=readonly` refuses any that it does not need.';
  return [
    ...remoteModules
      .filter((call) => !record.modules.has(moduleKey(call)))
      .map((call) =>
        finding(MODULE_UNKNOWN, {
          subject: moduleLabel(call),
          message: `The providers of the module ${moduleLabel(call)} are not recorded. ${meanwhile}`,
          remedy: 'Run `groundwork lock`, which fetches the module.',
        }),
      ),
    ...unreadModules.map(({ name, reason }) =>
      finding(MODULE_UNKNOWN, {
        subject: name,
        message: `The module "${name}" cannot be read. ${reason} ${meanwhile}`,
        remedy:
          'Give the module a literal source and mend its files. A local source is relative to its caller.',
      }),
    ),
  ];
}

function invalidSource(source: string): RuleFinding {
  return finding(INVALID, {
    subject: source,
    message: `"${source}" is not a provider source.`,
    remedy: 'Write it as NAMESPACE/TYPE or HOST/NAMESPACE/TYPE.',
  });
}

function invalidConstraint(address: string, constraint: string): RuleFinding {
  return finding(INVALID, {
    subject: address,
    message: `"${constraint}" is not a version constraint that ${address} can have.`,
    remedy: 'Write terms like "1.2.3", ">= 1.2" or "~> 1.2", with commas between them.',
  });
}
