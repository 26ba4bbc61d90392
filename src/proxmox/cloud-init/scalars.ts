/** Judges one value against the shapes that are not lists or mappings. */
import { closestMatch } from '../../common/did-you-mean';
import { ScalarShape, Shape } from './shapes';
import { textOf, truthOf, YamlNode } from './yaml-tree';

/** How a value misses its shape. It never quotes free text, which may be secret. */
export interface Mismatch {
  /** Whether cloud-init may still do what was meant. */
  readonly isTolerated: boolean;
  /** Follows the value's path, in place of "takes this, not that". */
  readonly problem?: string;
  readonly remedy?: string;
}

const REFUSED: Mismatch = { isTolerated: false };
const QUOTE_IT = 'Put it in quotes.';

export function mismatchOf(node: YamlNode, shape: ScalarShape): Mismatch | undefined {
  if (node.kind === 'null') return shape.kind === 'null' ? undefined : { isTolerated: true };
  if (node.kind === 'list' || node.kind === 'mapping' || shape.kind === 'null') return REFUSED;
  const written = textOf(node);
  if (written === undefined) return undefined;
  switch (shape.kind) {
    case 'text':
      if (node.kind !== 'text') return asText(node.kind, written, shape.isStrict);
      if (!shape.form || shape.form.pattern.test(written)) return undefined;
      return { isTolerated: true, problem: `should be ${shape.form.described}` };
    case 'boolean': {
      if (node.kind === 'boolean') return undefined;
      const truth = truthOf(node);
      if (truth === undefined) return REFUSED;
      const isInverted = shape.isStrict && node.kind === 'text' && !truth;
      const problem = isInverted ? 'takes a boolean, and any text counts as true' : undefined;
      return { isTolerated: !isInverted, problem, remedy: `Write ${truth}, without quotes.` };
    }
    case 'number':
      if (node.kind === 'number') return undefined;
      return /^[-+]?[\d.]+$/.test(written) ? { isTolerated: true, remedy: 'Remove the quotes.' } : REFUSED;
    case 'choice':
      return asChoice(node.kind === 'boolean' ? String(truthOf(node)) : written, shape.values, shape.isOpen);
    case 'mode':
      return asMode(node.kind, written);
  }
}

/** cloud-init mostly turns other scalars back into text, which is harmless only if they come out the same. */
function asText(kind: YamlNode['kind'], written: string, isStrict?: boolean): Mismatch {
  const comesOutTheSame = kind === 'date' || /^(0|-?[1-9]\d*)(\.(0|\d*[1-9]))?$|^(True|False)$/.test(written);
  // The programs that get "True" for true mostly take either.
  const isHarmless = comesOutTheSame || /^(true|false)$/.test(written);
  return { isTolerated: isHarmless && !isStrict, remedy: QUOTE_IT };
}

function asChoice(written: string, values: string[], isOpen = false): Mismatch | undefined {
  if (values.includes(written)) return undefined;
  const meant = closestMatch(written, values);
  const differsInCase = meant?.toLowerCase() === written.toLowerCase();
  return { isTolerated: isOpen || differsInCase, remedy: meant && `Did you mean "${meant}"?` };
}

/** cloud-init reads text as octal, and takes a number as it is. */
function asMode(kind: YamlNode['kind'], written: string): Mismatch | undefined {
  if (kind === 'text' && /^(0o?)?[0-7]{1,4}$/.test(written)) return undefined;
  if (kind !== 'number' || !/^\d{1,5}$/.test(written))
    return {
      isTolerated: false,
      problem: 'takes three or four octal digits',
      remedy: 'Write it like "0644".',
    };
  if (written.startsWith('0')) return { isTolerated: true, remedy: `Write "${written}", with the quotes.` };
  const octal = Number(written).toString(8).padStart(4, '0');
  // JavaScript's 0o644 arrives as 420. Of these modes, the decimal digits are none that anybody would choose.
  if (/^0([67][0-7][0145]|666|777|[45][045][045])$/.test(octal) && !/^[4-7][045][045]$/.test(written)) {
    return { isTolerated: true, remedy: `Write "${octal}", with the quotes.` };
  }
  return {
    isTolerated: false,
    problem: `is the decimal number ${written}, which gives the mode ${octal}`,
    remedy: `Write "${/[89]/.test(written) ? octal : written.padStart(4, '0')}", with the quotes.`,
  };
}

export function describeShape(shape: Shape): string {
  switch (shape.kind) {
    case 'either':
      return [...new Set(shape.options.filter(({ kind }) => kind !== 'null').map(describeShape))].join(
        ' or ',
      );
    case 'choice':
      return shape.values.length === 1 ? shape.values[0]! : `one of ${shape.values.join(', ')}`;
    case 'text':
      return shape.form?.described ?? 'text';
    case 'mode':
      return 'octal digits as text';
    case 'typed':
      return 'a mapping';
    default:
      return `a ${shape.kind}`;
  }
}
