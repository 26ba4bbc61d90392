import { IConstruct } from 'constructs';
import { stateOf } from './state';

/** A shorter value turns up in other texts by chance. */
const SHORTEST_SECRET = 4;

/** Notes a sensitive value that the app has read at synth. As plain text, it has lost Terraform's mark. */
export function rememberSecret(scope: IConstruct, value: unknown): void {
  if (typeof value === 'object' && value !== null) {
    for (const member of Object.values(value)) rememberSecret(scope, member);
    return;
  }
  const text = typeof value === 'string' || typeof value === 'number' ? `${value}`.trim() : '';
  if (text.length < SHORTEST_SECRET) return;
  const base64 = Buffer.from(`${value}`).toString('base64');
  const spellings = [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text), base64];
  for (const spelling of spellings) secretsOf(scope).add(spelling);
}

/** The remembered values that `text` holds, as they are or encoded for JSON, a URL or base64. */
export function knownSecretsIn(scope: IConstruct, text: string): string[] {
  return [...secretsOf(scope)].filter((secret) => text.includes(secret));
}

function secretsOf(scope: IConstruct): Set<string> {
  return stateOf(scope.node.root, 'known-secrets', () => new Set());
}
