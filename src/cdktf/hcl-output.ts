import { DefaultTokenResolver, StringConcat, TerraformElement, TerraformStack, Tokenization } from 'cdktf';
import { IConstruct } from 'constructs';
import { escapeText } from '../hcl/quote';
import { stateOf } from './state';

type Body = Record<string, unknown>;

const META_BLOCKS = ['lifecycle', 'precondition', 'postcondition'];
const BARE_ARGUMENTS = ['depends_on', 'ignore_changes', 'replace_triggered_by', 'provider', 'when'];

/**
 * Under `synth --hcl`, writes `element` from its JSON form. cdktf's own HCL writer loses escapes and
 * knows no ephemeral blocks. `nestedBlocks` names the keys that are blocks and not arguments.
 */
export function writeExactHcl(element: TerraformElement, nestedBlocks: string[] = []): void {
  element.toHclTerraform = () => ({});
  renderersOf(element.cdktfStack).push(() =>
    renderFragment(resolveTokens(element, element.toTerraform()), [...META_BLOCKS, ...nestedBlocks]),
  );
}

/** Turns the tokens in `value` into the Terraform text that synth would write. */
export function resolveTokens<T>(scope: IConstruct, value: T): T {
  return Tokenization.resolve(value, { scope, resolver: new DefaultTokenResolver(new StringConcat()) });
}

/** A resolved value in Terraform's JSON syntax, as an expression in its native syntax. */
export function nativeExpression(value: unknown): string {
  return renderValue(value, false);
}

function renderersOf(stack: TerraformStack): Array<() => string> {
  return stateOf(stack, 'hcl-renderers', () => {
    const renderers: Array<() => string> = [];
    const renderOthers = stack.toHclTerraform.bind(stack);
    stack.toHclTerraform = () => {
      const output = renderOthers();
      return { ...output, hcl: [output.hcl, ...renderers.map((render) => render())].join('\n\n') };
    };
    return renderers;
  });
}

function renderFragment(fragment: Record<string, Body>, blocks: string[]): string {
  return Object.entries(fragment)
    .flatMap(([kind, content]) => {
      if (!['resource', 'data', 'ephemeral'].includes(kind)) return renderBlocks(kind, content, blocks);
      return Object.entries(content).flatMap(([type, named]) =>
        Object.entries(named as Body).flatMap(([name, body]) =>
          renderBlocks(`${kind} "${type}" "${name}"`, body, blocks),
        ),
      );
    })
    .join('\n');
}

function renderBlocks(header: string, bodies: unknown, blocks: string[]): string[] {
  return ([bodies].flat() as Body[]).flatMap((body) => [
    `${header} {`,
    ...Object.entries(body)
      .flatMap(([key, value]) => renderMember(key, value, blocks))
      .map((line) => `  ${line}`),
    '}',
  ]);
}

function renderMember(key: string, value: unknown, blocks: string[]): string[] {
  if (key === '//') return [];
  if (blocks.includes(key)) return renderBlocks(key, value, blocks);
  if (key === 'provisioner') {
    return (value as Body[])
      .flatMap((provisioner) => Object.entries(provisioner))
      .flatMap(([type, body]) => renderBlocks(`provisioner "${type}"`, body, blocks));
  }
  return [`${key} = ${renderValue(value, BARE_ARGUMENTS.includes(key))}`];
}

function renderValue(value: unknown, bare: boolean): string {
  if (typeof value === 'string') return bare ? value.replace(/^\$\{(.*)\}$/, '$1') : quoteTemplate(value);
  if (Array.isArray(value)) return `[${value.map((item) => renderValue(item, bare)).join(', ')}]`;
  if (value === null || typeof value !== 'object') return String(value);
  const members = Object.entries(value).map(
    ([key, item]) => `${quoteTemplate(key)} = ${renderValue(item, bare)}`,
  );
  return `{ ${members.join(', ')} }`;
}

/** Quotes a template from Terraform's JSON syntax: its text is escaped, its expressions are not. */
function quoteTemplate(template: string): string {
  const closers: string[] = [];
  const pieces = template.replace(/\$\$\{|%%\{|[$%]\{|\\["\\]|\p{Cc}|["\\{}]/gu, (piece) => {
    const expected = closers.at(-1);
    if (piece === expected) closers.pop();
    else if (piece === '${' || piece === '%{' || (piece === '{' && expected === '}')) closers.push('}');
    else if (piece === '"' && expected === '}') closers.push('"');
    else if (!expected) return escapeText(piece);
    return piece;
  });
  return `"${pieces}"`;
}
