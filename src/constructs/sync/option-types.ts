import { Tokenization } from 'cdktf';
import { closestMatch } from '../../common/did-you-mean';
import { UserError } from '../../common/errors';
import { isObject } from '../../common/is-object';
import { octal } from '../../sync/entry';
import { HookOptions, SyncOptions, TriggerResource } from './sync-options';
import { withStringTokens } from './tokens';

// JavaScript has no compiler to check the options, and TypeScript's lets every `any` through.

/** Returns the value that it has checked, with tokens as strings and without nulls. */
export type OptionType = (value: unknown, name: string) => unknown;

export type OptionTypes<Options> = Record<keyof Options, OptionType>;

function typed(expected: string, accepts: (value: unknown) => boolean): OptionType {
  return (value, name) => {
    if (value === undefined || value === null) return undefined;
    if (accepts(value)) return value;
    throw new UserError(`${name} must be ${expected}, not ${describe(value)}.`);
  };
}

const string = typed('a string', (value) => typeof value === 'string');
export const text: OptionType = (value, name) => string(withStringTokens(value), name);
export const number = typed('a number', (value) => typeof value === 'number');
export const flag = typed('true or false', (value) => typeof value === 'boolean');

export const mode: OptionType = (value, name) => {
  if (typeof value !== 'number') return text(value, name);
  // People write both 0o644 and 644.
  const meant = value > 0o777 && /^[0-7]{3}$/.test(`${value}`) ? `0${value}` : octal(value);
  throw new UserError(`${name} must be a string of octal digits, not a number. Write "${meant}".`);
};

export function required(type: OptionType): OptionType {
  return (value, name) => {
    if (value === undefined || value === null) throw new UserError(`${name} is missing. It is required.`);
    return type(value, name);
  };
}

export function listOf(item: OptionType): OptionType {
  const list = typed('a list in [brackets] whose length is known at synth', Array.isArray);
  return (value, name) =>
    (list(value, name) as unknown[] | undefined)?.map((each, at) => required(item)(each, `${name}[${at}]`));
}

export function mapOf(item: OptionType): OptionType {
  const map = typed('an object whose keys are names that are known at synth', isObject);
  return (value, name) =>
    map(value, name) &&
    Object.fromEntries(
      Object.entries(value as object).map(([key, each]) => [key, required(item)(each, `${name}.${key}`)]),
    );
}

/** Other keys are let through, since callers spread their own options in, unless they look like slips. */
export function struct(types: Record<string, OptionType>): OptionType {
  const keys = Object.keys(types);
  const object = typed(
    `an object such as { ${keys[0]}: … }`,
    (value) => typeof value === 'object' && !Array.isArray(value) && !Tokenization.isResolvable(value),
  );
  return (value, name) => {
    const given = object(value, name || 'The options') as Record<string, unknown> | undefined;
    if (!given) return undefined;
    const nameOf = (key: string) => (name ? `${name}.${key}` : key);
    const unset = keys.filter((key) => given[key] === undefined);
    for (const key of Object.keys(given).filter((each) => !keys.includes(each))) {
      const meant = closestMatch(key, unset);
      if (meant) throw new UserError(`There is no option ${nameOf(key)}. Write "${meant}".`);
    }
    const checked = keys.map((key) => [key, types[key]!(given[key], nameOf(key))]);
    return Object.fromEntries(checked.filter(([, each]) => each !== undefined));
  };
}

export const texts = listOf(text);

const hasField = (field: string) => (value: unknown) => field in Object(value);
// Not by its class, since it may come from a second copy of this library.
const target = typed(
  "made by Target.ssh({ host: 'web.example.com' }) or Target.local()",
  hasField('_options'),
);

export const HOOK_OPTIONS: OptionTypes<HookOptions> = {
  validate: texts,
  beforeChange: texts,
  verify: texts,
  onChange: texts,
  healthCheck: texts,
  afterChange: texts,
};

export const SYNC_OPTIONS: OptionTypes<SyncOptions> = {
  ...HOOK_OPTIONS,
  target,
  targets: mapOf(target),
  forEach: typed('an iterator, such as TerraformIterator.fromMap(hosts)', hasField('getString')),
  batchSize: number,
  canaries: texts,
  healthCheckAttempts: number,
  healthCheckIntervalSeconds: number,
  healthCheckDelaySeconds: number,
  healthCheckSuccesses: number,
  hookTimeoutSeconds: number,
  detectDrift: flag,
  deleteOnDestroy: flag,
  triggerResource: typed('a TriggerResource', (value) =>
    Object.values<unknown>(TriggerResource).includes(value),
  ),
  dependsOn: listOf(typed('a resource or a construct of this library', hasField('fqn'))),
};

export function checkedOptions<Options>(given: Options, types: OptionTypes<Options>): Options {
  return struct(types)(given ?? {}, '') as Options;
}

/** Never the value itself, which may be a secret. */
function describe(value: unknown): string {
  if (Tokenization.isResolvable(value)) return 'a value from Terraform';
  if (Array.isArray(value)) return 'a list';
  if (Buffer.isBuffer(value)) return 'a Buffer';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
