import { UserError } from '../../common/errors';
import { isObject } from '../../common/is-object';
import { placeholder, splitAtPlaceholders } from '../snippets/placeholders';
import { writeYaml } from '../snippets/write-yaml';
import { STAND_IN } from './unknowns';

/** The Terraform functions with which cdktf and its users pass names and snippets around. Others give nothing. */
export function callFunction(name: string, [first, second]: unknown[]): unknown {
  switch (name) {
    case 'sensitive':
    case 'nonsensitive':
    case 'tomap':
      return first;
    case 'tostring':
      return typeof first === 'object' ? undefined : String(first);
    case 'tolist':
      return Array.isArray(first) ? first : undefined;
    case 'toset':
      return Array.isArray(first) ? new Set(first) : undefined;
    case 'lookup':
      return isObject(first) && Object.hasOwn(first, String(second)) ? first[String(second)] : undefined;
    case 'yamlencode':
      return isObject(first) ? asYaml(first) : undefined;
    default:
      return undefined;
  }
}

/** It means what Terraform's text will mean. Stand-ins go in as plain words, so each may still be any value. */
function asYaml(document: object): string | undefined {
  const masked = (value: unknown): unknown => {
    if (typeof value === 'string') return value.replace(STAND_IN, (_, index) => placeholder(index));
    if (Array.isArray(value) || value instanceof Set) return [...value].map(masked);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map((entry) => entry.map(masked)));
  };
  try {
    return splitAtPlaceholders(writeYaml(masked(document)))
      .map((piece) => (typeof piece === 'number' ? `\0${piece}\0` : piece))
      .join('');
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
