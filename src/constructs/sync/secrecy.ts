import { TerraformElement, TerraformStack, TerraformVariable } from 'cdktf';
import { Construct } from 'constructs';
import { resolveTokens } from '../../cdktf/hcl-output';
import { knownSecretsIn } from '../../cdktf/known-secrets';
import { addressTypeOf, overridesOf, provisionalNameOf } from '../../cdktf/private-fields';
import { isNamedLikeSecret } from '../../sync/source/secret-files';
import { GeneratedFile } from './props';
import { textAroundTokens, tokensIn } from './tokens';

/** Only Terraform knows which of a provider's attributes are sensitive, so `unknown` is treated as secret. */
export type Secrecy = 'secret' | 'unknown' | 'public';

const SECRET_WORD = /passw|passphrase|secret|token|credential|(api|access|private).?key/i;
/** People often forget to mark such variables. */
const MAY_BE_SECRET = /pass|pw|key|cred|auth|salt|cert|licen|seed|hash|psk|pin|dsn|ur[il]|conn|hook|priv/i;

export function secrecyOf(scope: Construct, { path, content, sensitive }: GeneratedFile): Secrecy {
  if (sensitive !== undefined) return sensitive ? 'secret' : 'public';
  if (knownSecretsIn(scope, content).length > 0) return 'secret';
  const tokens = tokensIn(content);
  if (tokens.length === 0) return 'public';
  if (isNamedLikeSecret(path) || SECRET_WORD.test(textAroundTokens(content))) return 'secret';
  const ofTokens = tokens.map((token) => secrecyOfToken(scope, token));
  return (['secret', 'unknown'] as const).find((secrecy) => ofTokens.includes(secrecy)) ?? 'public';
}

function secrecyOfToken(scope: Construct, token: string): Secrecy {
  const expression = expressionOf(scope, token);
  // It is part of a resource's address, so Terraform lets no secret be one.
  if (expression === '${each.key}') return 'public';
  if (SECRET_WORD.test(expression)) return 'secret';
  const variable = expression.startsWith('${var.') ? variableFor(scope, expression) : undefined;
  if (!variable) return 'unknown';
  const overrides = overridesOf(variable);
  if ((overrides.sensitive ?? variable.sensitive) || overrides.ephemeral) return 'secret';
  return MAY_BE_SECRET.test(expression) ? 'unknown' : 'public';
}

function expressionOf(scope: Construct, token: string): string {
  try {
    return `${resolveTokens(scope, token)}`;
  } catch {
    // A lazy value may not be ready before synth.
    return '';
  }
}

function variableFor(scope: Construct, expression: string): TerraformVariable | undefined {
  return TerraformStack.of(scope)
    .node.findAll()
    .filter(TerraformElement.isTerraformElement)
    .filter((element): element is TerraformVariable => addressTypeOf(element) === 'var')
    .find((variable) => expression === `\${var.${provisionalNameOf(variable)}}`);
}
