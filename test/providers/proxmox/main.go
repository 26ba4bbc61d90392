// Stands in for bpg/proxmox, with its names, defaults and replacement rules for what the library emits.
// The "cluster" is the folder $TEST_PVE, which test/proxmox/support/cluster.ts describes.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

type testProvider struct{}

func (testProvider) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = "proxmox"
}

func (testProvider) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	ssh := schema.NestedBlockObject{Attributes: map[string]schema.Attribute{"username": schema.StringAttribute{Optional: true}}}
	response.Schema = schema.Schema{
		Attributes: map[string]schema.Attribute{"username": schema.StringAttribute{Optional: true}, "endpoint": schema.StringAttribute{Optional: true}},
		Blocks:     map[string]schema.Block{"ssh": schema.ListNestedBlock{NestedObject: ssh}},
	}
}

func (testProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (testProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return datastores{} }}
}

func (testProvider) Resources(context.Context) []func() resource.Resource {
	var constructors []func() resource.Resource
	for _, each := range []resource.Resource{file, downloadFile, vm, container, storageDirectory} {
		constructors = append(constructors, func() resource.Resource { return each })
	}
	return constructors
}

func main() {
	create := func() provider.Provider { return testProvider{} }
	options := providerserver.ServeOpts{Address: "registry.terraform.io/bpg/proxmox"}
	if err := providerserver.Serve(context.Background(), create, options); err != nil {
		log.Fatal(err)
	}
}
