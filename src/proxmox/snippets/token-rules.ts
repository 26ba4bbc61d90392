import { defineRule, finding, RuleFinding } from '../../common/finding';
import { isJinja } from './formats';
import { hasPlaceholder, splitAtPlaceholders } from './placeholders';
import { splitAtValues } from './yaml-values';

const ENCODED_TOKEN = defineRule({
  id: 'snippet-encoded-token',
  severity: 'error',
  summary:
    'A token in YAML text is indented or encoded by hand. Tokens are quoted for you, so it would be garbled.',
});
const UNQUOTED_TOKEN = defineRule({
  id: 'snippet-unquoted-token',
  severity: 'error',
  summary:
    'A token in a jinja template or a Talos or Ignition config stands where it cannot be quoted, so its value could break the YAML.',
});

/** The Terraform function that makes the value of a placeholder, by its index, or else nothing. */
export type FunctionOf = (index: number) => string;

/** For YAML text that holds placeholders. */
export function checkTokens(text: string, functionOf: FunctionOf): RuleFinding[] {
  const pieces = splitAtValues(text);
  if (pieces.some((piece) => typeof piece === 'string' && hasPlaceholder(piece))) {
    const demand = isJinja(text)
      ? 'Give it a YAML value of its own, with no jinja markup in it or around it on its line, or move it to another part of SnippetContent.multipart.'
      : 'Correct the YAML. A token can stand only for a value, a key or a part of one.';
    return [
      finding(UNQUOTED_TOKEN, {
        message: 'A token stands where it cannot be quoted, so its value could break the YAML.',
        remedy: `${demand} If you suppress this, the value goes in as it is.`,
      }),
    ];
  }
  return pieces
    .filter((piece) => typeof piece !== 'string')
    .filter(({ form }) => form !== 'document')
    .flatMap(({ text: scalar, form }) =>
      splitAtPlaceholders(scalar)
        .filter((piece) => typeof piece === 'number')
        .map(functionOf)
        .filter((name) => name === 'indent' || (form === 'any' && /^(json|yaml)encode$/.test(name))),
    )
    .map((name) =>
      finding(ENCODED_TOKEN, {
        message: `A token in the YAML is wrapped in Fn.${name}, and would be encoded a second time.`,
        remedy: `Give the value itself.${name === 'indent' ? '' : ' If you want the encoded text as a string, put it in quotes.'}`,
      }),
    );
}
