// The example's bindings have the names and shapes that `cdktf get` generates for bpg/proxmox.
declare const VirtualEnvironmentVm: typeof import('../../examples/proxmox-vm/proxmox').VirtualEnvironmentVm;
declare const ProxmoxProvider: typeof import('../../examples/proxmox-vm/proxmox').ProxmoxProvider;
