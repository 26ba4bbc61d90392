from cdktf import App, Fn, TerraformOutput, TerraformStack, TerraformVariable
from cdktf_groundwork import GeneratedFile, SyncedDirectory, Target, TfvarsAspect

app = App()
TfvarsAspect(app, require_values=True)

stack = TerraformStack(app, "site")
destination = TerraformVariable(stack, "destination", type="string")
greeting = TerraformVariable(stack, "greeting", type="string")

site = SyncedDirectory(
    stack,
    "site",
    source="site",
    destination=Fn.pathexpand(destination.string_value),
    # For a server: Target.ssh(host="web.example.com", user="deploy")
    target=Target.local(),
    generated_files=[GeneratedFile(path="greeting.txt", content=greeting.string_value, sensitive=False)],
    validate=["test -s index.html"],
    on_change=["echo The site has changed"],
    delete_on_destroy=True,
)
TerraformOutput(stack, "content_hash", value=site.content_hash)

app.synth()
