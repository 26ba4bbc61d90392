package main

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type downloadModel struct {
	ID                 types.String `tfsdk:"id"`
	Node               string       `tfsdk:"node_name"`
	Datastore          string       `tfsdk:"datastore_id"`
	Content            string       `tfsdk:"content_type"`
	URL                string       `tfsdk:"url"`
	FileName           string       `tfsdk:"file_name"`
	Checksum           types.String `tfsdk:"checksum"`
	Algorithm          types.String `tfsdk:"checksum_algorithm"`
	Decompression      types.String `tfsdk:"decompression_algorithm"`
	Overwrite          bool         `tfsdk:"overwrite"`
	OverwriteUnmanaged bool         `tfsdk:"overwrite_unmanaged"`
	Timeout            types.Int64  `tfsdk:"upload_timeout"`
}

func (m downloadModel) volume() volume { return volume{m.Node, m.Datastore, m.Content, m.FileName} }

var downloadFile = simple[downloadModel]{
	typeName: "proxmox_download_file",
	schema: schema.Schema{Attributes: map[string]schema.Attribute{
		"id":                      computed,
		"node_name":               requiredForcesNew,
		"datastore_id":            requiredForcesNew,
		"content_type":            requiredForcesNew,
		"url":                     requiredForcesNew,
		"file_name":               requiredForcesNew,
		"checksum":                optionalForcesNew,
		"checksum_algorithm":      optionalForcesNew,
		"decompression_algorithm": optionalForcesNew,
		"overwrite":               boolOr(true),
		"overwrite_unmanaged":     boolOr(false),
		"upload_timeout":          schema.Int64Attribute{Optional: true},
	}},
	create: func(m *downloadModel) (string, error) {
		if head, err := http.Head(m.URL); err != nil || head.StatusCode != http.StatusOK {
			return "", fmt.Errorf("error retrieving URL metadata for %q", m.URL)
		}
		if m.volume().isListed() && !m.OverwriteUnmanaged {
			return "", fmt.Errorf("File already exists in the datastore")
		}
		content, err := download(m.URL)
		if err == nil {
			content, err = verifyAndUnpack(*m, content)
		}
		if err != nil {
			return "", err
		}
		return m.volume().id(), m.volume().write(content, 0o644)
	},
	// With overwrite, a stored size that differs from the URL's brings a new download.
	exists: func(m downloadModel) bool {
		if !m.Overwrite || !m.volume().isListed() {
			return m.volume().isListed()
		}
		stored, _ := os.ReadFile(m.volume().path())
		published, _ := download(m.URL)
		return len(stored) == len(published)
	},
	remove: func(m downloadModel) error { return m.volume().remove() },
}

func download(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("download failed: %s", response.Status)
	}
	return io.ReadAll(response.Body)
}

func verifyAndUnpack(m downloadModel, content []byte) ([]byte, error) {
	sums := map[string]string{
		"sha256": fmt.Sprintf("%x", sha256.Sum256(content)),
		"sha512": fmt.Sprintf("%x", sha512.Sum512(content)),
	}
	if sums[m.Algorithm.ValueString()] != m.Checksum.ValueString() {
		return nil, fmt.Errorf("checksum mismatch")
	}
	if m.Decompression.IsNull() {
		return content, nil
	}
	if m.Content != "iso" {
		return nil, fmt.Errorf("decompression not supported for %s", m.Content)
	}
	programs := map[string]string{"gz": "gzip", "zst": "zstd", "bz2": "bzip2"}
	unpack := exec.Command(programs[m.Decompression.ValueString()], "-dc")
	unpack.Stdin = bytes.NewReader(content)
	return unpack.Output()
}
