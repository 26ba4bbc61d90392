import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { resolveTokens } from '../../cdktf/hcl-output';
import { IDENTITY_LENGTH } from './image-names';
import { IMAGES_FOLDER, imagesReaching, isObject, narrowest, WiredImage } from './image-uses';
import { computesWithContent, pinnedValue } from './pinned-value';

type Body = Record<string, unknown>;

/** Types whose ids the server assigns, so that the old object and the new one can exist side by side. */
const SERVER_ASSIGNED_IDS = ['stackit_image'];
/** Not stored, so there is no change to ignore. */
const RUN_ON_CREATE = ['provisioner', 'connection'];
const META_ARGUMENTS = ['count', 'for_each', 'depends_on', 'provider', 'lifecycle', '//'];

/** One argument or block that holds the paths of images. */
interface Argument {
  readonly key: string;
  readonly images: WiredImage[];
  readonly ignored: string[];
  /** The address of the resource whose replacement replaces the consumer. */
  readonly pin: string;
}

/**
 * Wires one resource that uses images. Their paths are unknown in every plan, so changes to them are
 * ignored. For each such argument a `terraform_data` pin holds the same value with identities in place of
 * the paths, and replaces the resource when that changes.
 */
export class Consumer {
  private readonly address: string;
  private readonly plainJson: () => Body;
  private readonly plainHcl: () => Body;
  private readonly pinBodies = new Map<string, Body>();
  private arguments: Argument[] = [];

  constructor(
    private readonly resource: TerraformResource,
    private readonly pinScope: Construct,
  ) {
    this.address = `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
    this.plainJson = resource.toTerraform.bind(resource);
    this.plainHcl = resource.toHclTerraform.bind(resource);
    // The user's settings may come from options, overrides or aspects. Only the output has them all.
    resource.toTerraform = () => this.changeBody(this.plainJson(), () => this.metaArguments());
    resource.toHclTerraform = () =>
      this.changeBody(this.plainHcl(), () => forHclWriter(this.metaArguments()));
  }

  /** Returns the members that use an image but cannot be wired. */
  wire(images: WiredImage[]): Array<[key: string, value: unknown]> {
    const body = this.resolvedBody();
    const shapes = this.bodyIn(this.plainHcl()) ?? {};
    const reaching = (value: unknown) => imagesReaching(value, body.for_each, images);
    const holdsPath = (part: unknown) => reaching(part).length > 0;
    const unwired: Array<[string, unknown]> = [];
    this.arguments = [];

    for (const [key, value] of Object.entries(body)) {
      const used = reaching(value);
      if (used.length === 0) continue;
      const isStored = !RUN_ON_CREATE.includes(key);
      const needsContent = isStored && computesWithContent(value, holdsPath);
      if (key === 'for_each' && isObject(value) && !needsContent) continue;
      if (needsContent || META_ARGUMENTS.includes(key) || hasDynamicBlock({ [key]: value })) {
        unwired.push([key, used.map(({ path }) => path.address)]);
        continue;
      }
      const uses = isStored ? narrowest({ address: key, value }, shapes[key], holdsPath) : [];
      const values = uses.map((use) => pinnedValue(use.value, images, holdsPath));
      const pin = this.pin(key, {
        count: body.count,
        for_each: pinnedValue(body.for_each, images, holdsPath),
        triggers_replace: isStored ? values : used.map(({ identity }) => identity.fqn),
        // A failed download must leave the old value here, so that the next plan still replaces.
        depends_on: used.map(({ fetch }) => fetch.address),
      });
      const instance = body.for_each ? '[each.key]' : body.count === undefined ? '' : '[count.index]';
      this.arguments.push({
        key,
        images: used,
        ignored: uses.map((use) => use.address),
        pin: pin + instance,
      });
      for (const image of used) image.consumers.add(this.address);
    }
    return unwired;
  }

  /** Named after the resource, so that it stays the same when the resource takes another image. */
  private pin(key: string, body: Body): string {
    const name = `groundwork-image_${this.address.replace('.', '_')}_${key}`;
    if (!this.pinBodies.has(name)) {
      const pinBody = () => this.pinBodies.get(name) ?? {};
      new PlainResource(this.pinScope, name, 'terraform_data', pinBody).overrideLogicalId(name);
    }
    this.pinBodies.set(name, body);
    return `terraform_data.${name}`;
  }

  private metaArguments(): { depends_on: unknown[]; lifecycle: Body } {
    const body = this.resolvedBody();
    const lifecycle = (body.lifecycle ?? {}) as Body;
    const plus = (theirs: unknown, ours: unknown[]) => [...new Set([...[theirs ?? []].flat(), ...ours])];
    const stored = this.arguments.filter(({ ignored }) => ignored.length > 0);
    const fetches = this.arguments.flatMap(({ images }) => images.map(({ fetch }) => fetch.address));
    const ignored = stored.flatMap((argument) => argument.ignored);
    const pins = this.arguments.map(({ pin }) => pin);
    return {
      depends_on: plus(body.depends_on, fetches),
      lifecycle: {
        ...(SERVER_ASSIGNED_IDS.includes(this.resource.terraformResourceType) && {
          create_before_destroy: true,
        }),
        ...lifecycle,
        ignore_changes: lifecycle.ignore_changes === 'all' ? 'all' : plus(lifecycle.ignore_changes, ignored),
        replace_triggered_by: plus(lifecycle.replace_triggered_by, pins),
        ...(stored.length > 0 && {
          postcondition: plus(
            lifecycle.postcondition,
            stored.map((argument) => this.holdsCurrentImage(argument)),
          ),
        }),
      },
    };
  }

  /** Under `create_before_destroy`, a failed create can leave the old object beside the new pin. */
  private holdsCurrentImage({ key, pin }: Argument): Body {
    const identityInPath = `${IMAGES_FOLDER}/[^/]+/([0-9a-f]{${IDENTITY_LENGTH}})/`;
    const held = `flatten(regexall("${identityInPath}", jsonencode(self.${key})))`;
    return {
      condition: `\${alltrue([for identity in ${held} : strcontains(jsonencode(${pin}.triggers_replace), identity)])}`,
      error_message:
        `${this.address} still holds an earlier image, because its replacement did not finish. ` +
        'Apply again with -replace and the address of this instance.',
    };
  }

  private resolvedBody(): Body {
    return resolveTokens(this.resource, this.bodyIn(this.plainJson()) ?? {});
  }

  private bodyIn(fragment: Body): Body | undefined {
    const types = fragment.resource as Record<string, Record<string, Body>> | undefined;
    return types?.[this.resource.terraformResourceType]?.[this.resource.friendlyUniqueId];
  }

  private changeBody(fragment: Body, changes: () => Body): Body {
    const body = this.bodyIn(fragment);
    if (body && this.arguments.length > 0) Object.assign(body, changes());
    return fragment;
  }
}

/** The iterator of a dynamic block has no meaning in a pin. */
function hasDynamicBlock(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([key, member]) => (key === 'dynamic' && isObject(member)) || hasDynamicBlock(member),
  );
}

/** cdktf's HCL writer quotes addresses and writes conditions as arguments, unless it is told their kinds. */
function forHclWriter({ depends_on, lifecycle }: { depends_on: unknown[]; lifecycle: Body }): Body {
  const bare = (value: unknown) => ({
    type: 'reference',
    value: Array.isArray(value)
      ? `[${value.map((item) => item.replace(/^\$\{(.*)\}$/, '$1')).join(', ')}]`
      : value,
  });
  const members = Object.entries(lifecycle).map(([key, value]) => [
    key,
    key.endsWith('condition') ? { isBlock: true, type: 'list', value } : bare(value),
  ]);
  return { depends_on: bare(depends_on), lifecycle: { isBlock: true, value: Object.fromEntries(members) } };
}
