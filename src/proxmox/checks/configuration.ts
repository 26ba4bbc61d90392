import { placedFileOf } from './placed-files';
import { asList, Body, isBody, Resource, StackReader } from './resource';

const INTERPOLATION = /(\$\$\{|%%\{|\$\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\})/;
const TRAVERSAL = /^[\w-]+(?:\.[\w-]+|\[\d+\]|\["[\w.-]+"\])+$/;
const UNKNOWN = /\0(\d+)\0/;
const MAX_REFERENCE_DEPTH = 50;

/** Whether a text from `Configuration.text` has no part that only Terraform knows. */
export function isKnown(text: string): boolean {
  return !text.includes('\0');
}

/** The stacks of an app, which refer to one another. */
export class Configurations {
  readonly all: Configuration[];
  /** The expressions that cannot be evaluated at synth. */
  readonly unknowns: string[] = [];

  constructor(stacks: ReadonlyArray<{ name: string; config: Body }>) {
    this.all = stacks.map(({ name, config }) => new Configuration(name, config, this));
  }
}

/** A synthesized stack, with as much of Terraform's evaluation as following references takes. */
export class Configuration implements StackReader {
  readonly resources: Resource[];
  private readonly texts = new Map<string, string>();
  private readonly standIns = new Map<string, string>();
  private depth = 0;

  constructor(
    readonly name: string,
    readonly config: Body,
    private readonly app: Configurations,
  ) {
    this.resources = Object.entries((config.resource ?? {}) as Record<string, Record<string, Body>>)
      .flatMap(([type, named]) =>
        Object.entries(named).map(([id, body]) => ({ stack: this, type, name: id, body })),
      )
      .filter(({ body }) => isBody(body) && body.count !== 0);
  }

  /**
   * A value as text, which is empty if it is unset. Each part that only Terraform knows becomes a stand-in,
   * the same one for the same expression, so the known parts around it can still be checked.
   */
  text(value: unknown): string {
    if (typeof value !== 'string') return String(value ?? '');
    if (!value.includes('{')) return value;
    let text = this.texts.get(value);
    if (text === undefined) this.texts.set(value, (text = this.evaluateTemplate(value)));
    return text;
  }

  /** A list's items as texts. A list that only Terraform knows gives one stand-in. */
  list(value: unknown): string[] {
    return asList(this.dereference(value)).map((item) => this.text(item));
  }

  /** The blocks named `key`, dynamic ones included. An expression that stands for blocks is left a string. */
  blocks(body: Body, key: string): unknown[] {
    const found = asList(this.dereference(body[key]));
    if (!body.dynamic) return found;
    const dynamic = asList(body.dynamic).flatMap((blocks) => (blocks as Body)[key] ?? []);
    return [...found, ...dynamic.flatMap((block) => (block as Body).content ?? [])];
  }

  unknown(source: string): string {
    const expression = source.replace(/^\$\{(.*)\}$/s, '$1');
    let standIn = this.standIns.get(expression);
    if (!standIn) this.standIns.set(expression, (standIn = `\0${this.app.unknowns.push(expression) - 1}\0`));
    return standIn;
  }

  /** A text for a message, with its expressions put back. */
  show(text: string): string {
    return text.replace(new RegExp(UNKNOWN, 'g'), (_, index) => `\${${this.app.unknowns[Number(index)]}}`);
  }

  /** Follows a reference to a local list or object. */
  private dereference(value: unknown): unknown {
    const name = typeof value === 'string' ? /^\$\{local\.([\w-]+)\}$/.exec(value)?.[1] : undefined;
    const local = name && at(this.config, ['locals', name]);
    return typeof local === 'object' ? local : value;
  }

  private evaluateTemplate(template: string): string {
    const pieces = template.split(INTERPOLATION);
    const isTooComplex = pieces.some((piece, index) => index % 2 === 0 && /[$%]\{/.test(piece));
    if (isTooComplex || this.depth > MAX_REFERENCE_DEPTH) return this.unknown(template);
    this.depth++;
    const texts = pieces.map((piece, index) => {
      if (index % 2 === 0) return piece;
      if (!piece.endsWith('}')) return piece.slice(1);
      const expression = piece.slice(2, -1).trim();
      return this.evaluate(expression) ?? this.unknown(expression);
    });
    this.depth--;
    return texts.join('');
  }

  private evaluate(expression: string): string | undefined {
    const [, wrapped] = /^(?:sensitive|nonsensitive|tostring)\(([^()]*)\)$/.exec(expression) ?? [];
    if (wrapped) return this.evaluate(wrapped);
    if (/^"(?:[^"\\{]|\\[nrt"\\]|\\u[\da-f]{4})*"$/.test(expression)) return JSON.parse(expression);
    if (!TRAVERSAL.test(expression)) return undefined;
    const [root = '', name = '', ...steps] = expression.match(/(?<=\[")[\w.-]+|[\w-]+/g) ?? [];
    if (root === 'local') return this.scalar(at(this.config, ['locals', name, ...steps]));
    if (root === 'data') return name === 'terraform_remote_state' ? this.crossStack(steps) : undefined;

    const body = at(this.config, ['resource', root, name]);
    if (!isBody(body)) return undefined;
    const path = body.count === undefined && body.for_each === undefined ? steps : steps.slice(1);
    const file = placedFileOf({ stack: this, type: root, name, body });
    if (file && path[0] === 'id') return file.volume;
    if (file && path[0] === 'file_name') return file.fileName;
    // Other providers may rewrite what they are given.
    return root.startsWith('proxmox_') ? this.scalar(at(body, path)) : undefined;
  }

  /** Follows the outputs that cdktf creates for a reference to another stack. */
  private crossStack([remoteState = '', , output = '']: string[]): string | undefined {
    const simplified = (name: string) => name.replace(/[^\w-]/g, '');
    const origin = this.app.all.find(
      ({ name }) => remoteState === simplified(`cross-stack-reference-input-${name}`),
    );
    return origin?.scalar(at(origin.config, ['output', output, 'value']));
  }

  private scalar(value: unknown): string | undefined {
    return value === undefined || typeof value === 'object' ? undefined : this.text(value);
  }
}

/** JSON may give a single block as an object, which references still index with `[0]`. */
function at(root: unknown, steps: string[]): unknown {
  let value = root;
  for (const step of steps) {
    if (typeof value !== 'object' || value === null) return undefined;
    if (Object.hasOwn(value, step)) value = (value as Body)[step];
    else if (step !== '0') return undefined;
  }
  return value;
}
