/** What one configuration file says about providers and modules, whichever syntax it has. */
import { literalAttribute, literalValue } from '../hcl/literal';
import { Block, Body, Expression } from '../hcl/syntax';
import { BUILT_IN_PROVIDER } from './address';

export interface Declarations {
  /** `required_providers`, by local name. */
  readonly required: Array<{ name: string; source?: string; constraint?: string }>;
  /** Local names that provider blocks and resources use. A provider block may have a constraint too. */
  readonly used: Array<{ name: string; constraint?: string }>;
  /** `source` is missing where it is computed. */
  readonly modules: Array<{ name: string; source?: string; version?: string }>;
}

const RESOURCE_KINDS = ['resource', 'data', 'ephemeral', 'action'];

/** The source that a local name has when `required_providers` gives it none. */
export function impliedSource(name: string): string {
  return name === 'terraform' ? BUILT_IN_PROVIDER : `hashicorp/${name}`;
}

export function declarationsOfHcl(body: Body): Declarations {
  const blocks = (parents: Body[], ...types: string[]): Block[] =>
    parents.flatMap((parent) => parent.blocks.filter(({ type }) => types.includes(type)));
  const resources = blocks([body, ...blocks([body], 'check')], ...RESOURCE_KINDS);
  return {
    required: blocks(blocks([body], 'terraform'), 'required_providers')
      .flatMap(({ attributes }) => attributes)
      .map(({ name, value }) => requirement(name, literalValue(value))),
    used: [
      ...blocks([body], 'provider').map((block) => ({
        name: block.labels[0] ?? '',
        constraint: text(literalAttribute(block, 'version')),
      })),
      ...resources.map(({ labels, attributes }) => {
        const chosen = attributes.find(({ name }) => name === 'provider');
        return resourceProvider(labels[0] ?? '', chosen && firstName(chosen.value));
      }),
    ],
    modules: blocks([body], 'module').map((block) => ({
      name: block.labels[0] ?? '',
      source: text(literalAttribute(block, 'source')),
      version: text(literalAttribute(block, 'version')),
    })),
  };
}

export function declarationsOfJson(config: unknown): Declarations {
  const under = (parents: unknown[], ...keys: string[]) =>
    members(parents).flatMap(([key, value]) => (keys.includes(key) ? [value] : []));
  const attribute = (body: unknown, name: string) => text(under([body], name)[0]);
  const checks = members(under([config], 'check')).map(([, body]) => body);
  return {
    required: members(under(under([config], 'terraform'), 'required_providers')).map(([name, value]) =>
      requirement(name, value),
    ),
    used: [
      ...members(under([config], 'provider')).flatMap(([name, bodies]) =>
        [bodies].flat().map((body) => ({ name, constraint: attribute(body, 'version') })),
      ),
      ...members(under([config, ...checks], ...RESOURCE_KINDS)).flatMap(([type, named]) =>
        [...new Set(members([named]).map(([, body]) => chosenProvider(body)))].map((chosen) =>
          resourceProvider(type, chosen),
        ),
      ),
    ],
    modules: members(under([config], 'module')).map(([name, body]) => {
      const source = attribute(body, 'source');
      return {
        name,
        source: source?.includes('${') ? undefined : source,
        version: attribute(body, 'version'),
      };
    }),
  };
}

/** The modules that the `run` blocks of a test file load, each named after its run. */
export function testModulesOfHcl({ blocks }: Body): Declarations['modules'] {
  return blocks
    .filter(({ type }) => type === 'run')
    .flatMap((run) => declarationsOfHcl(run).modules.map((call) => ({ ...call, name: run.labels[0] ?? '' })));
}

export function testModulesOfJson(config: unknown): Declarations['modules'] {
  const runs = members([config]).flatMap(([key, named]) => (key === 'run' ? members([named]) : []));
  return runs.flatMap(([name, body]) =>
    members([body]).flatMap(([key, call]) =>
      key === 'module' ? declarationsOfJson({ module: { [name]: call } }).modules : [],
    ),
  );
}

/** Terraform's JSON syntax allows a list of objects wherever it allows an object. `//` is a comment. */
function members(objects: unknown[]): Array<[string, unknown]> {
  return objects
    .flat()
    .flatMap((object) => (object && typeof object === 'object' ? Object.entries(object) : []))
    .filter(([key]) => key !== '//');
}

function requirement(name: string, value: unknown): Declarations['required'][number] {
  const { source, version } =
    typeof value === 'object' ? Object(value) : { source: undefined, version: value };
  return { name, source: text(source), constraint: text(version) };
}

function chosenProvider(body: unknown): string | undefined {
  return text(Object(Array.isArray(body) ? body[0] : body).provider);
}

function resourceProvider(type: string, chosen: string | undefined): { name: string } {
  return { name: /[\w-]+/.exec(chosen ?? '')?.[0] ?? type.split('_')[0]! };
}

function firstName(expression: Expression): string | undefined {
  if (expression.kind === 'traversal') return firstName(expression.source);
  return expression.kind === 'reference' ? expression.name : text(literalValue(expression));
}

function text(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}
