import { isObject } from '../../common/is-object';
import { Datastore } from '../inventory/datastore';
import { DeclaredContent } from '../snippets/part';
import { ClusterDatastore, datastoreCreatedBy } from './created-datastores';
import { PlacedFile } from './placed-files';
import { Body, haGuestId, kindOf, Resource, StackReader } from './resource';
import { isKnown } from './unknowns';

export type Inventory = readonly Datastore[];

export interface Inventories {
  readonly main?: Inventory;
  readonly byAlias: ReadonlyMap<string, Inventory>;
}

/** One configuration of a Proxmox provider in one stack. */
export interface Provider {
  /** Such as `proxmox` or `proxmox.lab`. */
  readonly address: string;
  readonly body: Body;
  /** Empty if it comes from the environment. */
  readonly endpoint: string;
  readonly cluster: Cluster;
}

export interface ClusterFile extends PlacedFile {
  readonly provider: Provider;
  /** Present if a construct of this library made the resource. */
  readonly declared?: readonly DeclaredContent[];
}

/** What is known about the providers that share an inventory. */
export class Cluster {
  readonly datastores: Map<string, ClusterDatastore>;
  readonly filesByVolume = new Map<string, ClusterFile[]>();
  /** By the id of the guest that each puts under high availability. */
  readonly haResources = new Map<string, Resource>();
  /** The groups and rules that say where such guests run. */
  readonly haNodeLists: Resource[] = [];
  /** The app creates a datastore whose id is not known yet, so any id may turn out to exist. */
  hasUnnamedDatastore = false;

  constructor(readonly inventory?: Inventory) {
    this.datastores = new Map(inventory?.map((datastore) => [datastore.id, datastore]));
  }

  addSettingsOf(resource: Resource): void {
    const { stack, type, body } = resource;
    if (kindOf(type) === 'haresource')
      this.haResources.set(haGuestId(stack.text(body.resource_id)), resource);
    if (['hagroup', 'harule'].includes(kindOf(type))) this.haNodeLists.push(resource);
    const datastore = datastoreCreatedBy(resource, this.datastores);
    if (!datastore) return;
    this.datastores.set(datastore.id, datastore);
    this.hasUnnamedDatastore ||= !isKnown(datastore.id);
  }

  addFile(file: ClusterFile): void {
    if (!this.filesByVolume.has(file.volume)) this.filesByVolume.set(file.volume, []);
    this.filesByVolume.get(file.volume)!.push(file);
  }
}

/** Tells which provider, and so which cluster, a resource belongs to. */
export class Clusters {
  private readonly clusters = new Map<Inventory | string, Cluster>();
  private readonly providers = new Map<string, Provider>();

  constructor(private readonly inventories: Inventories) {}

  get all(): Cluster[] {
    return [...this.clusters.values()];
  }

  providerOf({ stack, body }: Resource): Provider {
    const address = typeof body.provider === 'string' ? body.provider : 'proxmox';
    const key = `${stack.name} ${address}`;
    if (!this.providers.has(key)) this.providers.set(key, this.findProvider(stack, address));
    return this.providers.get(key)!;
  }

  private findProvider(stack: StackReader, address: string): Provider {
    const [name = '', alias] = address.split('.');
    const { main, byAlias } = this.inventories;
    const siblings = stack.blocks((stack.config.provider ?? {}) as Body, name).filter(isObject);
    const body = siblings.find((sibling) => sibling.alias === alias) ?? {};
    const endpoint = endpointOf(stack, body);

    // An alias is often the same cluster with other credentials. With another endpoint it may not be.
    const unaliased = siblings.filter((sibling) => sibling.alias === undefined);
    const mainProviders =
      unaliased.length > 0 ? unaliased : siblings.filter((each) => !byAlias.has(String(each.alias)));
    const isMain = !alias || mainProviders.every((sibling) => endpointOf(stack, sibling) === endpoint);
    const inventory = byAlias.get(alias ?? '') ?? (isMain ? main : undefined);

    const key = inventory ?? endpoint;
    if (!this.clusters.has(key)) this.clusters.set(key, new Cluster(inventory));
    return { address, body, endpoint, cluster: this.clusters.get(key)! };
  }
}

function endpointOf(stack: StackReader, provider: Body): string {
  const url = stack.text(provider.endpoint ?? provider.pm_api_url);
  return url.toLowerCase().replace(/(\/api2\/json)?\/?$/, '');
}
