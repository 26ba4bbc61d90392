// Uses every construct and aspect. main.ts and main.py declare the same stack.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdktf-groundwork/cdktf-groundwork-go/groundwork"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

var settings struct {
	Platforms, Mirrors             *[]*string
	Node, Url, Sha256, Destination *string
	Login                          *groundwork.SshTargetOptions
}

type namedOutputs struct{ groundwork.CheckingAspect }

func (*namedOutputs) CheckConstruct(construct constructs.IConstruct) {
	if *construct.Node().Id() == "image" {
		groundwork.Findings_Of(construct).Report(jsii.String("acme/name"), &groundwork.FindingOptions{
			Message:  jsii.String("Vague."),
			Remedy:   jsii.String("Rename it."),
			Subject:  jsii.String("image"),
			Severity: groundwork.Severity_INFO,
		})
	}
}

func main() {
	defer jsii.Close()
	text, _ := os.ReadFile("settings.json")
	if err := json.Unmarshal(text, &settings); err != nil {
		log.Fatal(err)
	}
	node, datastore := jsii.String("pve"), jsii.String("local")

	app := cdktf.NewApp(nil)
	tfvars := groundwork.NewTfvarsAspect(app, nil)
	groundwork.NewPlatformsAspect(app, &groundwork.PlatformsAspectOptions{
		Platforms: settings.Platforms,
		Mirrors:   settings.Mirrors,
	})
	groundwork.NewDatastoreAspect(app, &groundwork.DatastoreAspectOptions{
		Inventory: groundwork.Inventory_Of(&[]*groundwork.DatastoreConfig{
			{DatastoreId: datastore, Content: jsii.Strings("import", "iso", "snippets")},
		}),
	})
	groundwork.Suppressions_Of(app).Add(jsii.String("tfvars-undeclared"), jsii.String("For another app."),
		&groundwork.SuppressionOptions{Subject: jsii.String("spare")})
	groundwork.Runner_Of(app).CarryNode(settings.Node)

	stack := cdktf.NewTerraformStack(app, jsii.String("main"))
	greeting := cdktf.NewTerraformVariable(stack, jsii.String("greeting"),
		&cdktf.TerraformVariableConfig{Type: jsii.String("string")})

	image := groundwork.NewDownloadedImage(stack, jsii.String("download"), &groundwork.DownloadedImageProps{
		Url:      settings.Url,
		Checksum: groundwork.Checksum_Sha256(settings.Sha256),
	})
	disk := groundwork.NewProxmoxImage(stack, jsii.String("disk"), &groundwork.ProxmoxImageProps{
		NodeName:    node,
		DatastoreId: datastore,
		Image:       image,
	})
	snippet := groundwork.NewSnippetFile(stack, jsii.String("snippet"), &groundwork.SnippetFileProps{
		NodeName:    node,
		DatastoreId: datastore,
		FileName:    jsii.String("web.yaml"),
		Content: groundwork.SnippetContent_CloudConfig(&map[string]any{
			"hostname": tfvars.Read(greeting),
			"packages": []string{"nginx"},
		}),
	})
	groundwork.NewSyncedDirectory(stack, jsii.String("site"), &groundwork.SyncedDirectoryProps{
		Source:          jsii.String("site"),
		Destination:     settings.Destination,
		Target:          groundwork.Target_Ssh(settings.Login),
		GeneratedFiles:  &[]*groundwork.GeneratedFile{{Path: jsii.String("greeting.txt"), Content: greeting.StringValue()}},
		OnChange:        jsii.Strings("cp index.html ../reloaded"),
		DeleteOnDestroy: jsii.Bool(true),
		DependsOn:       &[]cdktf.ITerraformDependable{snippet},
	})
	groundwork.NewCloudInitDisk(stack, jsii.String("seed"), &groundwork.CloudInitDiskProps{
		NodeName:    node,
		DatastoreId: datastore,
		UserData:    groundwork.SnippetContent_CloudConfig(&map[string]any{"hostname": "db"}),
	})
	groundwork.NewSyncedFile(stack, jsii.String("motd"), &groundwork.SyncedFileProps{
		Content:     jsii.String("Welcome"),
		Destination: jsii.String(*settings.Destination + ".motd"),
		Target:      groundwork.Target_Ssh(settings.Login),
	})
	cdktf.NewTerraformOutput(stack, jsii.String("image"), &cdktf.TerraformOutputConfig{Value: disk.FileId()})
	groundwork.NewCheckingAspect_Override(&namedOutputs{}, app, nil)

	app.Synth()
	for _, finding := range *groundwork.Findings_Of(app).All() {
		fmt.Println(*finding.RuleId, *finding.Subject)
	}
}
