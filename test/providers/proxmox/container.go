package main

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type containerModel struct {
	ID      types.String `tfsdk:"id"`
	Node    string       `tfsdk:"node_name"`
	Systems []struct {
		Template string `tfsdk:"template_file_id"`
	} `tfsdk:"operating_system"`
}

var container = simple[containerModel]{
	typeName: "proxmox_virtual_environment_container",
	schema: schema.Schema{
		Attributes: map[string]schema.Attribute{"id": computed, "node_name": requiredForcesNew},
		Blocks: map[string]schema.Block{
			"operating_system": block(map[string]schema.Attribute{"template_file_id": requiredForcesNew}),
		},
	},
	create: func(m *containerModel) (string, error) {
		if len(m.Systems) != 1 || !parseVolume(m.Node, m.Systems[0].Template).isListed() {
			return "", fmt.Errorf("the template does not exist")
		}
		record("create container")
		return "200", nil
	},
	exists: func(containerModel) bool { return true },
	remove: func(containerModel) error {
		record("delete container")
		return nil
	},
}
