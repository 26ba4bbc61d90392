import { App, TerraformStack } from 'cdktf';
import { DatastoreAspect, DatastoreAspectOptions, Inventory } from 'cdktf-groundwork';
import { findingsOf, Provider, Resource } from './bindings';

export const inventory = Inventory.of([
  { datastoreId: 'local', content: ['iso', 'vztmpl', 'backup'] },
  { datastoreId: 'local-zfs', storageType: 'zfspool' },
  { datastoreId: 'files', content: ['snippets', 'iso', 'import', 'vztmpl'] },
  { datastoreId: 'nas', storageType: 'nfs', content: ['snippets', 'images'] },
  { datastoreId: 'fast', storageType: 'lvmthin', nodes: ['pve2'] },
  { datastoreId: 'old', content: ['images', 'snippets'], disabled: true },
]);

export const SSH = { ssh: { agent: true } };

/** What the aspect finds in an app whose stack `main` has a default provider. */
export function check(
  define: (stack: TerraformStack, app: App) => unknown,
  options: DatastoreAspectOptions = { inventory },
  provider: object = SSH,
) {
  return findingsOf((stack, app) => {
    new DatastoreAspect(app, options);
    new Provider(stack, provider);
    define(stack, app);
  });
}

export function file(scope, attributes = {}, { id = 'file', name = 'a.yaml', ...meta }: any = {}) {
  const defaults = {
    node_name: 'pve',
    datastore_id: 'files',
    source_raw: { data: '#cloud-config', file_name: name },
  };
  return new Resource(scope, id, 'virtual_environment_file', { ...defaults, ...attributes }, meta);
}
