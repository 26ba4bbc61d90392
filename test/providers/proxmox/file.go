package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type fileModel struct {
	ID         types.String `tfsdk:"id"`
	Node       string       `tfsdk:"node_name"`
	Datastore  string       `tfsdk:"datastore_id"`
	Content    string       `tfsdk:"content_type"`
	FileName   types.String `tfsdk:"file_name"`
	Mode       types.String `tfsdk:"file_mode"`
	Overwrite  bool         `tfsdk:"overwrite"`
	UploadMode string       `tfsdk:"upload_mode"`
	Timeout    types.Int64  `tfsdk:"timeout_upload"`
	Raw        []struct {
		Data     string `tfsdk:"data"`
		FileName string `tfsdk:"file_name"`
	} `tfsdk:"source_raw"`
	File []struct {
		Path     string       `tfsdk:"path"`
		FileName types.String `tfsdk:"file_name"`
		Checksum types.String `tfsdk:"checksum"`
		Changed  types.Bool   `tfsdk:"changed"`
	} `tfsdk:"source_file"`
}

func (m fileModel) volume() volume {
	return volume{m.Node, m.Datastore, m.Content, m.FileName.ValueString()}
}

var file = simple[fileModel]{
	typeName: "proxmox_virtual_environment_file",
	schema: schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id":             computed,
			"node_name":      requiredForcesNew,
			"datastore_id":   requiredForcesNew,
			"content_type":   requiredForcesNew,
			"file_name":      computed,
			"file_mode":      optionalForcesNew,
			"overwrite":      boolOr(true),
			"upload_mode":    stringOr("stream"),
			"timeout_upload": schema.Int64Attribute{Optional: true},
		},
		Blocks: map[string]schema.Block{
			"source_raw":  block(map[string]schema.Attribute{"data": requiredForcesNew, "file_name": requiredForcesNew}),
			"source_file": block(map[string]schema.Attribute{"path": requiredForcesNew, "file_name": optionalForcesNew, "checksum": optionalForcesNew, "changed": schema.BoolAttribute{Optional: true}}),
		},
	},
	create: func(m *fileModel) (string, error) {
		name, content, err := readSource(*m)
		if err != nil {
			return "", err
		}
		m.FileName = types.StringValue(name)
		if m.volume().isListed() && !m.Overwrite {
			return "", fmt.Errorf("file %q already exists", m.volume().id())
		}
		mode, _ := strconv.ParseUint(cmp.Or(m.Mode.ValueString(), "644"), 8, 32)
		err = m.volume().write(content, os.FileMode(mode))
		if errors.Is(err, syscall.ENOTDIR) && m.Content == "snippets" && m.UploadMode == "stream" {
			// The real provider runs tee on the node, and quotes its output.
			err = fmt.Errorf("error transferring file: %w (output: %s)", err, content)
		}
		return m.volume().id(), err
	},
	exists: func(m fileModel) bool { return m.volume().isListed() },
	remove: func(m fileModel) error { return m.volume().remove() },
	// The real provider takes a local file that is missing for one that has changed.
	refresh: func(m *fileModel) {
		for index, source := range m.File {
			m.File[index].Changed = types.BoolNull()
			if _, err := os.Stat(source.Path); err != nil {
				m.File[index].Changed = types.BoolValue(true)
			}
		}
	},
}

func readSource(m fileModel) (name string, content []byte, err error) {
	if len(m.Raw)+len(m.File) != 1 {
		return "", nil, fmt.Errorf("please specify one of source_file and source_raw")
	}
	if len(m.Raw) == 1 {
		return m.Raw[0].FileName, []byte(m.Raw[0].Data), nil
	}
	source := m.File[0]
	content, err = os.ReadFile(source.Path)
	if err == nil && !source.Checksum.IsNull() && source.Checksum.ValueString() != fmt.Sprintf("%x", sha256.Sum256(content)) {
		err = fmt.Errorf("the calculated SHA256 checksum does not match")
	}
	return cmp.Or(source.FileName.ValueString(), filepath.Base(source.Path)), content, err
}
