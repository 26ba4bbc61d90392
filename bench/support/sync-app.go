// sync-app.cjs for Go, with one folder.
package main

import (
	"encoding/json"
	"os"

	"github.com/aws/jsii-runtime-go"
	"github.com/cdktf-groundwork/cdktf-groundwork-go/groundwork"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

func main() {
	defer jsii.Close()
	var settings struct {
		Way       string
		Folders   []groundwork.SyncedDirectoryProps
		Login     groundwork.SshTargetOptions
		Overrides map[string]any
	}
	text, _ := os.ReadFile("settings.json")
	if err := json.Unmarshal(text, &settings); err != nil {
		panic(err)
	}

	app := cdktf.NewApp(nil)
	stack := cdktf.NewTerraformStack(app, jsii.String("main"))
	if settings.Way == "SyncedDirectory" {
		props := settings.Folders[0]
		props.Target = groundwork.Target_Ssh(&settings.Login)
		groundwork.NewSyncedDirectory(stack, jsii.String("folder"), &props)
	}
	for path, value := range settings.Overrides {
		stack.AddOverride(&path, value)
	}
	app.Synth()
}
