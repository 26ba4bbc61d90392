package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

type storage struct {
	ID      string `json:"storage"`
	Type    string `json:"type"`
	Content string `json:"content"`
	Nodes   string `json:"nodes,omitempty"`
	Shared  int    `json:"shared,omitempty"`
	Disable int    `json:"disable,omitempty"`
}

func inCluster(names ...string) string {
	return filepath.Join(append([]string{os.Getenv("TEST_PVE")}, names...)...)
}

func readStorages() (storages []storage) {
	text, _ := os.ReadFile(inCluster("storage.json"))
	_ = json.Unmarshal(text, &storages)
	return storages
}

func writeStorages(storages []storage) error {
	text, _ := json.Marshal(storages)
	return os.WriteFile(inCluster("storage.json"), text, 0o644)
}

func (s storage) enabledOn(node string) bool {
	return s.Disable == 0 && (s.Nodes == "" || slices.Contains(strings.Split(s.Nodes, ","), node))
}

// Tests read which things were created and deleted, and in which order.
func record(event string) {
	events, _ := os.OpenFile(inCluster("events"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	fmt.Fprintln(events, event)
	events.Close()
}

type volume struct{ node, datastore, content, name string }

var endings = map[string]*regexp.Regexp{
	"iso":      regexp.MustCompile(`(?i)\.(iso|img)$`),
	"vztmpl":   regexp.MustCompile(`\.tar(\.(gz|xz|zst|bz2))?$`),
	"import":   regexp.MustCompile(`\.(qcow2|raw|vmdk|ova)$`),
	"snippets": regexp.MustCompile(`.`),
}

func parseVolume(node, id string) volume {
	datastore, rest, _ := strings.Cut(id, ":")
	content, name, _ := strings.Cut(rest, "/")
	return volume{node, datastore, content, name}
}

func (v volume) id() string { return v.datastore + ":" + v.content + "/" + v.name }

func (v volume) path() string { return inCluster("nodes", v.node, v.datastore, v.content, v.name) }

// Proxmox lists a file only if its datastore takes that content.
func (v volume) isListed() bool {
	v.finishDeletion()
	_, err := os.Stat(v.path())
	return err == nil && slices.ContainsFunc(readStorages(), func(s storage) bool {
		return s.ID == v.datastore && s.enabledOn(v.node) && slices.Contains(strings.Split(s.Content, ","), v.content)
	})
}

func (v volume) write(content []byte, mode os.FileMode) error {
	if !endings[v.content].MatchString(v.name) {
		return fmt.Errorf("wrong file extension: %s", v.id())
	}
	_ = os.MkdirAll(filepath.Dir(v.path()), 0o755)
	_ = os.Remove(v.path())
	if err := os.WriteFile(v.path(), content, mode); err != nil {
		return err
	}
	if !v.isListed() {
		// As with the real provider, the file stays behind.
		return fmt.Errorf("failed to read file from %q", v.id())
	}
	return nil
}

func (v volume) remove() error {
	record("delete " + v.id())
	if hasCondition("slow-deletions") {
		return os.WriteFile(v.deletionTask(), nil, 0o644)
	}
	return os.RemoveAll(v.path())
}

// Proxmox deletes in a background task. This file's age says how long a slow one has been running.
func (v volume) deletionTask() string { return inCluster("deleting-" + v.node + "-" + v.name) }

func (v volume) finishDeletion() {
	if task, err := os.Stat(v.deletionTask()); err == nil && time.Since(task.ModTime()) > 4*time.Second {
		_ = os.Remove(v.path())
		_ = os.Remove(v.deletionTask())
	}
}

func hasCondition(name string) bool {
	_, err := os.Stat(inCluster("conditions", name))
	return err == nil
}
