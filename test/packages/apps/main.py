# Uses every construct and aspect. main.ts and main.go declare the same stack.
import json
from pathlib import Path

import cdktf_groundwork as groundwork
from cdktf import App, TerraformOutput, TerraformStack, TerraformVariable

settings = json.loads(Path("settings.json").read_text())
login = settings["login"]
where = {"node_name": "pve", "datastore_id": "local"}


class NamedOutputs(groundwork.CheckingAspect):
    def _check_construct(self, construct):
        if construct.node.id == "image":
            groundwork.Findings.of(construct).report(
                "acme/name", message="Vague.", remedy="Rename it.", subject="image", severity=groundwork.Severity.INFO
            )


app = App()
tfvars = groundwork.TfvarsAspect(app)
groundwork.PlatformsAspect(app, platforms=settings["platforms"], mirrors=settings["mirrors"])
local = groundwork.DatastoreConfig(datastore_id="local", content=["import", "iso", "snippets"])
groundwork.DatastoreAspect(app, inventory=groundwork.Inventory.of([local]))
groundwork.Suppressions.of(app).add("tfvars-undeclared", "For another app.", subject="spare")
groundwork.Runner.of(app).carry_node(settings["node"])

stack = TerraformStack(app, "main")
greeting = TerraformVariable(stack, "greeting", type="string")

image = groundwork.DownloadedImage(
    stack, "download", url=settings["url"], checksum=groundwork.Checksum.sha256(settings["sha256"])
)
disk = groundwork.ProxmoxImage(stack, "disk", **where, image=image)
snippet = groundwork.SnippetFile(
    stack,
    "snippet",
    **where,
    file_name="web.yaml",
    content=groundwork.SnippetContent.cloud_config({"hostname": tfvars.read(greeting), "packages": ["nginx"]}),
)
target = groundwork.Target.ssh(
    host=login["host"],
    port=login["port"],
    user=login["user"],
    private_key_path=login["privateKeyPath"],
    host_key=login["hostKey"],
)
groundwork.SyncedDirectory(
    stack,
    "site",
    source="site",
    destination=settings["destination"],
    target=target,
    generated_files=[groundwork.GeneratedFile(path="greeting.txt", content=greeting.string_value)],
    on_change=["cp index.html ../reloaded"],
    delete_on_destroy=True,
    depends_on=[snippet],
)
groundwork.CloudInitDisk(stack, "seed", **where, user_data=groundwork.SnippetContent.cloud_config({"hostname": "db"}))
groundwork.SyncedFile(stack, "motd", content="Welcome", destination=settings["destination"] + ".motd", target=target)
TerraformOutput(stack, "image", value=disk.file_id)
NamedOutputs(app)

app.synth()
for finding in groundwork.Findings.of(app).all:
    print(finding.rule_id, finding.subject)
