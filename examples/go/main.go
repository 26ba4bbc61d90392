package main

import (
	"github.com/aws/jsii-runtime-go"
	"github.com/cdktf-groundwork/cdktf-groundwork-go/groundwork"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

func main() {
	defer jsii.Close()

	app := cdktf.NewApp(nil)
	groundwork.NewTfvarsAspect(app, &groundwork.TfvarsAspectOptions{RequireValues: jsii.Bool(true)})

	stack := cdktf.NewTerraformStack(app, jsii.String("site"))
	text := &cdktf.TerraformVariableConfig{Type: jsii.String("string")}
	destination := cdktf.NewTerraformVariable(stack, jsii.String("destination"), text)
	greeting := cdktf.NewTerraformVariable(stack, jsii.String("greeting"), text)

	site := groundwork.NewSyncedDirectory(stack, jsii.String("site"), &groundwork.SyncedDirectoryProps{
		Source:      jsii.String("site"),
		Destination: cdktf.Fn_Pathexpand(destination.StringValue()),
		// For a server: groundwork.Target_Ssh(&groundwork.SshTargetOptions{Host: jsii.String("web.example.com")})
		Target: groundwork.Target_Local(nil),
		GeneratedFiles: &[]*groundwork.GeneratedFile{
			{Path: jsii.String("greeting.txt"), Content: greeting.StringValue(), Sensitive: jsii.Bool(false)},
		},
		Validate:        jsii.Strings("test -s index.html"),
		OnChange:        jsii.Strings("echo The site has changed"),
		DeleteOnDestroy: jsii.Bool(true),
	})
	cdktf.NewTerraformOutput(stack, jsii.String("content_hash"), &cdktf.TerraformOutputConfig{Value: site.ContentHash()})

	app.Synth()
}
