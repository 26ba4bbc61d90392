// The groundwork command. It is written for Node, which every CDK app needs too.
package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

//go:embed all:lib
var files embed.FS

func main() {
	err := run()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "groundwork:", err)
		os.Exit(1)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "groundwork-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := os.CopyFS(folder, files); err != nil {
		return err
	}

	node := exec.Command("node", append([]string{filepath.Join(folder, "lib", "cli.cjs")}, os.Args[1:]...)...)
	node.Stdin, node.Stdout, node.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Node gets the signals, and this process stays to remove the folder.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if err := node.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			_ = node.Process.Signal(received)
		}
	}()
	return node.Wait()
}
