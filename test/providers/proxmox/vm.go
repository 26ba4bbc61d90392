package main

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type vmModel struct {
	ID      types.String `tfsdk:"id"`
	VMID    int64        `tfsdk:"vm_id"`
	Node    string       `tfsdk:"node_name"`
	Started bool         `tfsdk:"started"`
	Hook    types.String `tfsdk:"hook_script_file_id"`
	Disks   []struct {
		Interface  string       `tfsdk:"interface"`
		Datastore  string       `tfsdk:"datastore_id"`
		FileID     types.String `tfsdk:"file_id"`
		ImportFrom types.String `tfsdk:"import_from"`
	} `tfsdk:"disk"`
	Drives []struct {
		Interface string       `tfsdk:"interface"`
		FileID    types.String `tfsdk:"file_id"`
	} `tfsdk:"cdrom"`
	Initialization []struct {
		Datastore string       `tfsdk:"datastore_id"`
		Interface string       `tfsdk:"interface"`
		User      types.String `tfsdk:"user_data_file_id"`
		Vendor    types.String `tfsdk:"vendor_data_file_id"`
		Network   types.String `tfsdk:"network_data_file_id"`
		Meta      types.String `tfsdk:"meta_data_file_id"`
	} `tfsdk:"initialization"`
}

var vm = simple[vmModel]{
	typeName: "proxmox_virtual_environment_vm",
	schema: schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id":                  computed,
			"vm_id":               schema.Int64Attribute{Required: true},
			"node_name":           requiredForcesNew,
			"started":             boolOr(true),
			"hook_script_file_id": optional,
		},
		Blocks: map[string]schema.Block{
			"disk": block(map[string]schema.Attribute{
				"interface":    optional,
				"datastore_id": stringOr("local-lvm"),
				"file_id":      optionalForcesNew,
				"import_from":  optional,
			}),
			"cdrom": block(map[string]schema.Attribute{"interface": stringOr("ide3"), "file_id": optional}),
			"initialization": block(map[string]schema.Attribute{
				"datastore_id":         stringOr("local-lvm"),
				"interface":            stringOr("ide2"),
				"user_data_file_id":    optionalForcesNew,
				"vendor_data_file_id":  optionalForcesNew,
				"network_data_file_id": optionalForcesNew,
				"meta_data_file_id":    optionalForcesNew,
			}),
		},
	},
	create: func(m *vmModel) (string, error) {
		files := []types.String{m.Hook}
		for _, disk := range m.Disks {
			if parseVolume(m.Node, disk.ImportFrom.ValueString()).content == "iso" {
				return "", fmt.Errorf("%s has wrong type 'iso' - needs to be 'images' or 'import'", disk.ImportFrom)
			}
			files = append(files, disk.FileID, disk.ImportFrom)
		}
		for _, drive := range m.Drives {
			files = append(files, drive.FileID)
		}
		for _, slots := range m.Initialization {
			files = append(files, slots.User, slots.Vendor, slots.Network, slots.Meta)
		}
		for _, id := range files {
			if !id.IsNull() && !parseVolume(m.Node, id.ValueString()).isListed() {
				return "", fmt.Errorf("volume %s does not exist", id)
			}
		}
		record(fmt.Sprint("create vm ", m.VMID))
		return fmt.Sprint(m.VMID), nil
	},
	exists: func(vmModel) bool { return true },
	remove: func(m vmModel) error {
		record(fmt.Sprint("delete vm ", m.VMID))
		return nil
	},
}
