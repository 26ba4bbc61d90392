import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { Amendment, amendResource, Unamended } from '../../cdktf/amend-resource';
import { PlainResource } from '../../cdktf/blocks';
import { isObject } from '../../common/is-object';
import { templatesIn } from './expressions';
import { Pending } from './file-commands';
import { filesReaching, narrowest, WiredFile } from './file-uses';
import { holdsCurrentFile } from './holds-current-file';
import { computesWithContent, HoldsPath, passesPathsOn, pinnedValue } from './pinned-value';
import { RESOURCE_TYPES, ResourceType } from './resource-types';
import { StackGraph } from './stack-graph';

type Body = Record<string, unknown>;

const HELPER_TYPE = 'terraform_data';
/** Not stored, so there is no change to ignore. */
const RUN_ON_CREATE = ['provisioner', 'connection'];
const META_ARGUMENTS = ['count', 'for_each', 'depends_on', 'provider', 'lifecycle', '//'];

/** The expression that a helper has in place of a file's path. */
type StandIn = (file: WiredFile) => string;
const byIdentity: StandIn = ({ identity }) => identity.address;
const byUnpacking: StandIn = ({ unpacking, identity }) => (unpacking?.hash ?? identity).address;

/** One argument or block that holds the paths of files. */
interface Argument {
  readonly key: string;
  readonly files: WiredFile[];
  /** Where in the argument the paths are. Nowhere, if the state does not have it. */
  readonly addresses: string[];
  /** Whether the provider gets the paths whole, and only the provider reads the files. */
  readonly passesPathsOn: boolean;
  /** A resource that holds the value with identities in place of paths. */
  readonly pin: string;
  /** A resource that keeps the pin's first value, and follows how the files are unpacked. */
  readonly record: string;
}

/**
 * Wires one resource that uses files. Their paths are unknown in every plan, so changes to them are
 * ignored. In their place, a change to an argument's pin or record replaces the resource.
 */
export class Consumer {
  readonly address: string;
  /** Its pins depend on no resource, so that any resource may depend on them without a cycle. */
  hasIndependentPins = false;

  private readonly type: ResourceType;
  private readonly unamended: Unamended;
  private readonly helperBodies = new Map<string, Body>();
  private arguments: Argument[] = [];
  /** What picks an instance's own helper: `[each.key]`, `[count.index]` or nothing. */
  private instance = '';
  /** A resource whose instances are replaced when those of this one are updated. */
  private watcher?: string;
  private createsBeforeDestroying = false;

  constructor(
    resource: TerraformResource,
    private readonly helperScope: Construct,
  ) {
    this.address = `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
    this.type = RESOURCE_TYPES[resource.terraformResourceType] ?? {};
    this.unamended = amendResource(resource, () => this.amendment());
  }

  get files(): WiredFile[] {
    return [...new Set(this.arguments.flatMap(({ files }) => files))];
  }

  /** The addresses that this resource's helpers would have if it had another address. */
  helpersAt(address: string): string[] {
    const ownLength = helperName(this.address).length;
    return [...this.helperBodies.keys()].map(
      (name) => `${HELPER_TYPE}.${helperName(address)}${name.slice(ownLength)}`,
    );
  }

  /** Leaves the resource as the user has declared it. */
  unwire(): void {
    this.arguments = [];
  }

  /** Returns the members that use a file but cannot be wired. */
  wire(files: WiredFile[]): Array<{ key: string; files: WiredFile[] }> {
    const body = this.unamended.body();
    const holdsPath: HoldsPath = (part) => filesReaching([part], body.for_each, files).length > 0;
    const unwired = [];
    this.instance = body.for_each ? '[each.key]' : body.count === undefined ? '' : '[count.index]';

    for (const [key, value] of Object.entries(body)) {
      const used = filesReaching(templatesIn(value), body.for_each, files);
      if (used.length === 0) continue;
      const needsContent = !RUN_ON_CREATE.includes(key) && computesWithContent(value, holdsPath);
      if (key === 'for_each' && isObject(value) && !needsContent) continue;
      if (needsContent || META_ARGUMENTS.includes(key) || hasDynamicBlock({ [key]: value })) {
        unwired.push({ key, files: used });
      } else {
        this.arguments.push(this.wireArgument(key, used, { body, files, holdsPath }));
      }
    }

    const hasToWatch =
      !this.type.updatesWithoutFile && this.arguments.some((argument) => this.choosesFile(argument));
    this.watcher = hasToWatch
      ? this.helper('-changes', {
          ...repetitionOf(body, standIns(files, byIdentity), holdsPath),
          lifecycle: { replace_triggered_by: [this.address + this.instance] },
        })
      : undefined;
    return unwired;
  }

  /** Decides what depends on the rest of the stack. Call it after `wire`. */
  adaptTo(graph: StackGraph): void {
    // Terraform extends the setting to everything that a resource depends on, where it may do harm.
    const fetches = this.files.map(({ fetch }) => fetch.address);
    this.createsBeforeDestroying =
      !!this.type.createsBeforeDestroying && !graph.dependOnResources([this.address, ...fetches]);
    const pins = this.arguments.map(({ pin }) => this.helperBodies.get(pin.slice(HELPER_TYPE.length + 1)));
    this.hasIndependentPins = !graph.bodiesDependOnResources(pins);
  }

  /** Pending when an instance that uses the file is created or replaced. Only then is its path unknown. */
  untilCreated(file: WiredFile): Pending {
    const using = this.argumentsWith(file);
    if (!using.every((argument) => argument.passesPathsOn)) return { values: [], resources: [this.address] };
    const paths = ({ addresses }: Argument, instance: string) =>
      addresses.map((address) => `try(${instance}.${address}, null)`);
    return {
      values: using.map((argument) =>
        this.overUsers(file, argument, this.address, (instance) => paths(argument, instance)),
      ),
      resources: [],
    };
  }

  /** Pending when an instance that uses the file has a change for which its provider may read the file. */
  untilRead(file: WiredFile): Pending {
    const created = this.untilCreated(file);
    const using = this.argumentsWith(file);
    if (this.type.updatesWithoutFile) return created;
    if (!using.every((argument) => this.choosesFile(argument)))
      return { values: [], resources: [this.address] };
    const updated = using.map((argument) =>
      this.overUsers(file, argument, this.address, () => [`try(${this.watcher}[key].id, null)`]),
    );
    return { values: [...created.values, ...updated], resources: [] };
  }

  /** Expressions that are unknown when the pin or the record of an instance that uses the file changes. */
  untilPinned(file: WiredFile): string[] {
    return this.argumentsWith(file).map((argument) =>
      this.overUsers(file, argument, argument.pin, (pin) => [
        `try(${pin}.id, null)`,
        `try(${argument.record}${this.instance && '[key]'}.output, null)`,
      ]),
    );
  }

  /** For each instance: true if an earlier apply has made the helper and it stays, and unknown otherwise. */
  has(helper: 'pin' | 'record', file: WiredFile): string[] {
    return this.argumentsWith(file).map(({ [helper]: address }) =>
      this.instance ? `[for helper in ${address} : helper.id != ""]` : `${address}.id != ""`,
    );
  }

  private wireArgument(
    key: string,
    used: WiredFile[],
    { body, files, holdsPath }: { body: Body; files: WiredFile[]; holdsPath: HoldsPath },
  ): Argument {
    const isStored = !RUN_ON_CREATE.includes(key);
    const value = body[key];
    const uses = isStored
      ? narrowest({ address: key, value }, this.unamended.shapes()[key], (part) =>
          templatesIn(part).some(holdsPath),
        )
      : [];
    const valueWith = (standIn: StandIn) =>
      isStored
        ? uses.map((use) => pinnedValue(use.value, standIns(files, standIn), holdsPath))
        : used.map((file) => `\${${standIn(file)}}`);
    // A failed download must leave the old values in the helpers, so that the next plan still replaces.
    const depends_on = used.map(({ fetch }) => fetch.address);
    const pin = this.helper(`_${key}`, {
      ...repetitionOf(body, standIns(files, byIdentity), holdsPath),
      depends_on,
      triggers_replace: valueWith(byIdentity),
    });
    const comparesUnpacking = used.every(({ unpacking }) => unpacking?.isKnownAtPlan() ?? true);
    const record = this.helper(`_${key}-record`, {
      ...repetitionOf(body, standIns(files, byUnpacking), holdsPath),
      depends_on,
      triggers_replace: `\${${pin}${this.instance}.triggers_replace}`,
      input: valueWith(byUnpacking),
      lifecycle: { ignore_changes: ['triggers_replace', ...(comparesUnpacking ? [] : ['input'])] },
    });
    return {
      key,
      files: used,
      addresses: uses.map(({ address }) => address),
      passesPathsOn: isStored && passesPathsOn([value, body.for_each], holdsPath),
      pin,
      record,
    };
  }

  /** Whether the instances may use different files through this argument, and its pin tells which. */
  private choosesFile({ files, passesPathsOn }: Argument): boolean {
    return this.instance !== '' && files.length > 1 && passesPathsOn;
  }

  /** Lists values of those instances of `resource`, this one or a helper, that use the file. `key` is their key. */
  private overUsers(
    file: WiredFile,
    argument: Argument,
    resource: string,
    values: (instance: string) => string[],
  ): string {
    if (!this.instance) return `[${values(resource).join(', ')}]`;
    const pinned = `jsonencode(try(${argument.pin}[key].triggers_replace, null))`;
    const filter = this.choosesFile(argument) ? ` if strcontains(${pinned}, ${file.identity.address})` : '';
    return `[for key, instance in ${resource} : [${values('instance').join(', ')}]${filter}]`;
  }

  private argumentsWith(file: WiredFile): Argument[] {
    return this.arguments.filter(({ files }) => files.includes(file));
  }

  /** Named after the resource, so that it stays the same when the resource takes another file. */
  private helper(suffix: string, body: Body): string {
    const name = helperName(this.address) + suffix;
    if (!this.helperBodies.has(name)) {
      new PlainResource(
        this.helperScope,
        name,
        HELPER_TYPE,
        () => this.helperBodies.get(name) ?? {},
      ).overrideLogicalId(name);
    }
    this.helperBodies.set(name, body);
    return `${HELPER_TYPE}.${name}`;
  }

  private amendment(): Amendment {
    if (this.arguments.length === 0) return {};
    const stored = this.arguments.filter(({ addresses }) => addresses.length > 0);
    const postcondition = stored.flatMap((argument) =>
      holdsCurrentFile(this.address, this.type, {
        ...argument,
        wanted: `${argument.pin}${this.instance}.triggers_replace`,
        first: `${argument.record}${this.instance}.triggers_replace`,
      }),
    );
    return {
      depends_on: this.files.map(({ fetch }) => fetch.address),
      lifecycle: {
        ...(this.createsBeforeDestroying && { create_before_destroy: true }),
        ignore_changes: stored.flatMap(({ addresses }) => addresses),
        replace_triggered_by: this.arguments.flatMap(({ pin, record }) => [
          pin + this.instance,
          record + this.instance,
        ]),
        precondition: this.files.map(({ precondition }) => precondition),
        ...(postcondition.length > 0 && { postcondition }),
      },
    };
  }
}

function helperName(address: string): string {
  return `groundwork-image_${address.replace('.', '_')}`;
}

/** The `count` or `for_each` that gives a helper the instances of its resource. */
function repetitionOf(body: Body, forPaths: Map<string, string>, holdsPath: HoldsPath): Body {
  return { count: body.count, for_each: pinnedValue(body.for_each, forPaths, holdsPath) };
}

function standIns(files: WiredFile[], standIn: StandIn): Map<string, string> {
  return new Map(files.map((file) => [file.path.address, standIn(file)]));
}

/** The iterator of a dynamic block has no meaning in a pin. */
function hasDynamicBlock(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([key, member]) => (key === 'dynamic' && isObject(member)) || hasDynamicBlock(member),
  );
}
