import { HclError } from './error';
import { LONE_CARRIAGE_RETURN, Reader } from './reader';
import { Body, Expression } from './syntax';
import { buildTemplate } from './template';

interface Grammar {
  parse<Result>(text: string, options: object): Result;
}

/** Parses a file in HCL's native syntax: `.tf`, `.tfvars` or a lock file. Throws an `HclError`. */
export function parseHcl(text: string): Body {
  // With carriage returns alone for line breaks, the first comment would swallow the rest of the file.
  if (!text.includes('\n') && text.trimEnd().includes('\r')) throw new HclError(...LONE_CARRIAGE_RETURN);
  return parseNative(text, 'body');
}

/** Parses one expression, which may span lines. Throws an `HclError`. */
export function parseExpression(text: string): Expression {
  return parseNative(text, 'expression');
}

/** Parses a string of a `.tf.json` file, in which `${...}` holds an expression. Throws an `HclError`. */
export function parseTemplate(text: string): Expression {
  return parseNative(text, 'template');
}

/** Parses JSON. Its strings are literals, and a repeated key stays. Throws an `HclError`. */
export function parseJson(text: string): Expression {
  return (require('./json.generated') as Grammar).parse(text, { reader: new Reader(text) });
}

function parseNative<Result>(text: string, start: 'body' | 'expression' | 'template'): Result {
  const grammar = require('./native.generated') as Grammar;
  return grammar.parse(text, { reader: new Reader(text), buildTemplate, start });
}
