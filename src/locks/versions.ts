/** Provider versions and constraints as Terraform reads them, which differs from npm's semver. */

const SUFFIX = '(?:-([\\dA-Za-z.-]+))?(\\+[\\dA-Za-z.-]+)?';
const NUMBER = '(?:0|[1-9]\\d*)';
const FULL_VERSION = new RegExp(`^${NUMBER}\\.${NUMBER}\\.${NUMBER}${SUFFIX}$`);
const TERM = new RegExp(`^(?:(=|!=|>=|<=|>|<|~>) ?)?(\\d+(?:\\.\\d+){0,2})${SUFFIX}$`);

/** In the order that lock files give to terms of one version. `~>minor` has two parts, `~>` three. */
const OPERATORS = ['>', '>=', '=', '~>', '~>minor', '<=', '<', '!='] as const;

interface Term {
  readonly operator: (typeof OPERATORS)[number];
  readonly numbers: number[];
  readonly prerelease: string;
  readonly build: string;
}

export function isVersion(text: string): boolean {
  return FULL_VERSION.test(text);
}

export function isConstraint(text: string): boolean {
  return piecesOf([text]).every((piece) => TERM.test(piece));
}

export function compareVersions(a: string, b: string): number {
  return compare(parseTerm(a), parseTerm(b));
}

/** Whether `version` meets all the constraints. A prerelease has to be asked for exactly. */
export function satisfies(version: string, constraints: readonly string[]): boolean {
  const candidate = parseTerm(version);
  const terms = piecesOf(constraints).map(parseTerm);
  if (candidate.prerelease && !terms.some(({ operator }) => operator === '=')) return false;
  return terms.every((term) => meets(candidate, term));
}

/** The constraints as one, in the only spelling that a lock file may have. Empty if there are none. */
export function canonicalConstraints(constraints: readonly string[]): string {
  const terms = piecesOf(constraints)
    .map(parseTerm)
    .sort((a, b) => compare(a, b) || OPERATORS.indexOf(a.operator) - OPERATORS.indexOf(b.operator));
  return [...new Set(terms.map(formatTerm))].join(', ');
}

function piecesOf(constraints: readonly string[]): string[] {
  return constraints.flatMap((text) => (text.trim() ? text.split(',') : [])).map((piece) => piece.trim());
}

function parseTerm(text: string): Term {
  const [, operator = '=', digits, prerelease = '', build = ''] = TERM.exec(text)!;
  const numbers = digits!.split('.').map(Number);
  return {
    operator: operator === '~>' && numbers.length < 3 ? '~>minor' : (operator as Term['operator']),
    numbers: [...numbers, 0, 0].slice(0, 3),
    prerelease,
    build,
  };
}

function formatTerm({ operator, numbers, prerelease, build }: Term): string {
  const suffix = `${prerelease && `-${prerelease}`}${build}`;
  if (operator === '~>minor') return `~> ${numbers.slice(0, 2).join('.')}${suffix}`;
  return `${operator === '=' ? '' : `${operator} `}${numbers.join('.')}${suffix}`;
}

function meets(version: Term, term: Term): boolean {
  const order = compare(version, term);
  const shares = (parts: number) => term.numbers.slice(0, parts).every((n, at) => n === version.numbers[at]);
  return {
    '>': order > 0,
    '>=': order >= 0,
    '=': order === 0,
    '~>': order >= 0 && shares(2),
    '~>minor': order >= 0 && shares(1),
    '<=': order <= 0,
    '<': order < 0,
    '!=': order !== 0,
  }[term.operator];
}

function compare(a: Term, b: Term): number {
  const difference = a.numbers.map((n, at) => n - b.numbers[at]!).find(Boolean);
  if (difference) return difference;
  if (!a.prerelease || !b.prerelease) return Number(!a.prerelease) - Number(!b.prerelease);
  return Buffer.compare(prereleaseKey(a.prerelease), prereleaseKey(b.prerelease));
}

/** Sorts as semantic versions do: part by part, numbers by value and before words. */
function prereleaseKey(prerelease: string): Buffer {
  const parts = prerelease
    .split('.')
    .map((part) => (/^\d+$/.test(part) ? `#${part.padStart(20, '0')}` : part));
  return Buffer.from(parts.join('\0'));
}
