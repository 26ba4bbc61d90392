export * from './aspects/datastores';
export * from './findings';
export * from './aspects/platforms';
export * from './aspects/tfvars';
export * from './constructs/download';
export * from './constructs/proxmox';
export * from './constructs/runner';
export * from './constructs/sync';
