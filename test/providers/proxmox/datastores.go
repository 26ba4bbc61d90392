package main

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type datastores struct{}

type datastoreModel struct {
	ID      string   `tfsdk:"id"`
	Type    string   `tfsdk:"type"`
	Content []string `tfsdk:"content_types"`
	Enabled bool     `tfsdk:"enabled"`
	Shared  bool     `tfsdk:"shared"`
}

func (datastores) Metadata(_ context.Context, _ datasource.MetadataRequest, response *datasource.MetadataResponse) {
	response.TypeName = "proxmox_datastores"
}

func (datastores) Schema(_ context.Context, _ datasource.SchemaRequest, response *datasource.SchemaResponse) {
	entry := types.ObjectType{AttrTypes: map[string]attr.Type{
		"id":            types.StringType,
		"type":          types.StringType,
		"content_types": types.SetType{ElemType: types.StringType},
		"enabled":       types.BoolType,
		"shared":        types.BoolType,
	}}
	response.Schema = dataschema.Schema{Attributes: map[string]dataschema.Attribute{
		"node_name":  dataschema.StringAttribute{Required: true},
		"datastores": dataschema.ListAttribute{Computed: true, ElementType: entry},
	}}
}

func (datastores) Read(ctx context.Context, request datasource.ReadRequest, response *datasource.ReadResponse) {
	var node string
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, path.Root("node_name"), &node)...)
	if hasCondition("off-" + node) {
		response.Diagnostics.AddError("Unable to read datastores", "No route to host")
		return
	}
	listed := []datastoreModel{}
	for _, s := range readStorages() {
		listed = append(listed, datastoreModel{s.ID, s.Type, strings.Split(s.Content, ","), s.enabledOn(node), s.Shared == 1})
	}
	response.Diagnostics.Append(response.State.SetAttribute(ctx, path.Root("datastores"), listed)...)
}

type directoryModel struct {
	ID      string   `tfsdk:"id"`
	Path    string   `tfsdk:"path"`
	Content []string `tfsdk:"content"`
}

func (m directoryModel) is(s storage) bool { return s.ID == m.ID }

var storageDirectory = simple[directoryModel]{
	typeName: "proxmox_storage_directory",
	schema: schema.Schema{Attributes: map[string]schema.Attribute{
		"id":      requiredForcesNew,
		"path":    requiredForcesNew,
		"content": schema.SetAttribute{Required: true, ElementType: types.StringType},
	}},
	create: func(m *directoryModel) (string, error) {
		return m.ID, writeStorages(append(readStorages(), storage{ID: m.ID, Type: "dir", Content: strings.Join(m.Content, ",")}))
	},
	exists: func(m directoryModel) bool { return slices.ContainsFunc(readStorages(), m.is) },
	remove: func(m directoryModel) error { return writeStorages(slices.DeleteFunc(readStorages(), m.is)) },
}
