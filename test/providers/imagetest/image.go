package main

import (
	"context"
	"crypto/rand"
	"crypto/sha512"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// An image is the file $TEST_CLOUD/ID, which holds the uploaded files one after another.
// $TEST_CLOUD_OUTAGE names the step that fails: "create", or the "upload" that follows it.
type image struct {
	typeName string
	// The id is the name. Otherwise the server assigns one.
	fixedName bool
}

type imageModel struct {
	ID    types.String `tfsdk:"id"`
	Name  types.String `tfsdk:"name"`
	Note  types.String `tfsdk:"note"`
	Path  types.String `tfsdk:"local_file_path"`
	Disks []diskModel  `tfsdk:"disk"`
	Parts []diskModel  `tfsdk:"part"`
	Sum   types.Object `tfsdk:"checksum"`
}

var checksumTypes = map[string]attr.Type{"algorithm": types.StringType, "digest": types.StringType}

type diskModel struct {
	Path  types.String `tfsdk:"path"`
	Label types.String `tfsdk:"label"`
}

func (model imageModel) file() string {
	return filepath.Join(os.Getenv("TEST_CLOUD"), model.ID.ValueString())
}

func (r image) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = r.typeName
}

func (image) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	path := schema.StringAttribute{
		Optional:      true,
		Validators:    []validator.String{fileExists{}},
		PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
	}
	disk := schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
		"path":  path,
		"label": schema.StringAttribute{Optional: true},
	}}
	response.Schema = schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{
				Computed:      true,
				PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
			},
			"name":            schema.StringAttribute{Required: true},
			"note":            schema.StringAttribute{Optional: true},
			"local_file_path": path,
			"checksum": schema.ObjectAttribute{
				Computed:       true,
				AttributeTypes: checksumTypes,
				PlanModifiers:  []planmodifier.Object{objectplanmodifier.UseStateForUnknown()},
			},
		},
		Blocks: map[string]schema.Block{
			"disk": schema.ListNestedBlock{NestedObject: disk},
			"part": schema.SetNestedBlock{NestedObject: disk},
		},
	}
}

func (r image) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var model imageModel
	response.Diagnostics.Append(request.Plan.Get(ctx, &model)...)
	if os.Getenv("TEST_CLOUD_OUTAGE") == "create" {
		response.Diagnostics.AddError("Cannot create the image", "The cloud has an outage.")
		return
	}
	model.ID = model.Name
	model.Sum = types.ObjectNull(checksumTypes)
	if !r.fixedName {
		model.ID = types.StringValue(model.Name.ValueString() + "~" + rand.Text())
	}
	if err := os.WriteFile(model.file(), nil, 0o644); err != nil {
		response.Diagnostics.AddError("Cannot create the image", err.Error())
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, model)...)
	if os.Getenv("TEST_CLOUD_OUTAGE") == "upload" {
		response.Diagnostics.AddError("Upload failed", "The cloud has an outage.")
	} else if err := upload(model); err != nil {
		response.Diagnostics.AddError("Upload failed", err.Error())
	}
	content, _ := os.ReadFile(model.file())
	model.Sum = types.ObjectValueMust(checksumTypes, map[string]attr.Value{
		"algorithm": types.StringValue("sha512"),
		"digest":    types.StringValue(fmt.Sprintf("%x", sha512.Sum512(content))),
	})
	response.Diagnostics.Append(response.State.Set(ctx, model)...)
}

func upload(model imageModel) error {
	var content []byte
	for _, disk := range append(append([]diskModel{{Path: model.Path}}, model.Disks...), model.Parts...) {
		if disk.Path.IsNull() {
			continue
		}
		bytes, err := os.ReadFile(disk.Path.ValueString())
		if err != nil {
			return err
		}
		content = append(content, bytes...)
	}
	return os.WriteFile(model.file(), content, 0o644)
}

func (image) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var model imageModel
	response.Diagnostics.Append(request.State.Get(ctx, &model)...)
	if _, err := os.Stat(model.file()); err != nil {
		response.State.RemoveResource(ctx)
	}
}

// The note "upload again" stands for a change for which a provider reads the file.
func (image) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var model imageModel
	response.Diagnostics.Append(request.Plan.Get(ctx, &model)...)
	if model.Note.ValueString() == "upload again" {
		if err := upload(model); err != nil {
			response.Diagnostics.AddError("Upload failed", err.Error())
			return
		}
	}
	response.State.Raw = request.Plan.Raw
}

func (image) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var model imageModel
	response.Diagnostics.Append(request.State.Get(ctx, &model)...)
	if err := os.RemoveAll(model.file()); err != nil {
		response.Diagnostics.AddError("Cannot delete the image", err.Error())
	}
}

// Runs in every plan, and again before every change. Unknown values pass.
type fileExists struct{}

func (fileExists) Description(context.Context) string { return "file must exist" }

func (v fileExists) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (fileExists) ValidateString(_ context.Context, request validator.StringRequest, response *validator.StringResponse) {
	if request.ConfigValue.IsNull() || request.ConfigValue.IsUnknown() {
		return
	}
	if _, err := os.Stat(request.ConfigValue.ValueString()); err != nil {
		response.Diagnostics.AddAttributeError(request.Path, "file must exist", err.Error())
	}
}
