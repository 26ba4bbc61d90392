import { Datastore, datastoreFrom } from '../inventory/datastore';
import { storageTypeCreatedBy } from '../storage-types';
import { kindOf, Resource } from './resource';
import { isKnown } from './unknowns';

export interface ClusterDatastore extends Datastore {
  /** The resource that has its settings, if the app has one. */
  readonly creator?: Resource;
}

type Existing = ReadonlyMap<string, Datastore>;

const GUEST_DISKS = ['images', 'rootdir'];

/** The datastore that a resource creates or takes over, if any. Its id may have unknown parts. */
export function datastoreCreatedBy(resource: Resource, existing: Existing): ClusterDatastore | undefined {
  const { stack, type, body } = resource;
  const storageType = storageTypeCreatedBy(type);
  if (storageType) return configuredDatastore(resource, storageType, existing);
  const mayAdd = (flag: unknown) => !['', 'false'].includes(stack.text(flag));
  if (kindOf(type) === 'ceph_pool' && mayAdd(body.add_storages)) {
    return datastoreFrom({ id: stack.text(body.name), type: 'rbd', content: GUEST_DISKS });
  }
  if (kindOf(type) !== 'node_disk_zfs' || !mayAdd(body.add_storage)) return undefined;
  // A pool of the same name on a further node joins the datastore.
  const id = stack.text(body.name);
  const before = existing.has(id) ? existing.get(id)!.nodes : [];
  const nodes = before && [...new Set([...before, stack.text(body.node_name)])];
  return datastoreFrom({
    id,
    type: 'zfspool',
    content: GUEST_DISKS,
    nodes: nodes?.every(isKnown) ? nodes : undefined,
  });
}

function configuredDatastore(creator: Resource, type: string, existing: Existing): ClusterDatastore {
  const { stack, body } = creator;
  const id = stack.text(body.id);
  const content = stack.list(body.content);
  const nodes = stack.list(body.nodes);
  const shared = stack.text(body.shared);
  const datastore = datastoreFrom({
    id,
    type,
    content: content.length > 0 ? content : existing.get(id)?.content,
    nodes: nodes.every(isKnown) ? nodes : undefined,
    disabled: stack.text(body.disable) === 'true',
    shared: shared === 'true',
  });
  return {
    ...datastore,
    content: content.every(isKnown) ? datastore.content : undefined,
    shared: isKnown(shared) ? datastore.shared : undefined,
    creator,
  };
}
