/** Proxmox enforces these on cloud-init snippets only when it starts the VM. */
export const MAX_SNIPPET_BYTES = 1024 * 1024;
export const MAX_TOTAL_BYTES = 3 * MAX_SNIPPET_BYTES;
