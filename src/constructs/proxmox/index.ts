export * from './cloud-init-disk';
export * from './datastore-file-props';
export * from './proxmox-image';
export * from './snippet-content';
export * from './snippet-file';
