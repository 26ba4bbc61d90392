package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// What the resources have in common. An update changes only the state.
type simple[Model any] struct {
	typeName string
	schema   schema.Schema
	// Returns the id.
	create func(*Model) (string, error)
	exists func(Model) bool
	remove func(Model) error
	// Optional.
	refresh func(*Model)
}

func (r simple[Model]) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = r.typeName
}

func (r simple[Model]) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	response.Schema = r.schema
}

func (r simple[Model]) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var model Model
	response.Diagnostics.Append(request.Plan.Get(ctx, &model)...)
	id, err := r.create(&model)
	if err != nil {
		response.Diagnostics.AddError(err.Error(), "")
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, model)...)
	response.Diagnostics.Append(response.State.SetAttribute(ctx, path.Root("id"), types.StringValue(id))...)
}

func (r simple[Model]) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var model Model
	response.Diagnostics.Append(request.State.Get(ctx, &model)...)
	if !r.exists(model) {
		response.State.RemoveResource(ctx)
	} else if r.refresh != nil {
		r.refresh(&model)
		response.Diagnostics.Append(response.State.Set(ctx, model)...)
	}
}

func (simple[Model]) Update(_ context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	response.State.Raw = request.Plan.Raw
}

func (r simple[Model]) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var model Model
	response.Diagnostics.Append(request.State.Get(ctx, &model)...)
	if err := r.remove(model); err != nil {
		response.Diagnostics.AddError(err.Error(), "")
	}
}

var replaces = []planmodifier.String{stringplanmodifier.RequiresReplace()}

var (
	requiredForcesNew = schema.StringAttribute{Required: true, PlanModifiers: replaces}
	optionalForcesNew = schema.StringAttribute{Optional: true, PlanModifiers: replaces}
	optional          = schema.StringAttribute{Optional: true}
	// Unknown whenever the resource is created or replaced.
	computed = schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}}
)

func stringOr(value string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(value)}
}

func boolOr(value bool) schema.Attribute {
	return schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(value)}
}

func block(attributes map[string]schema.Attribute) schema.Block {
	return schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: attributes}}
}
