# sync-app.cjs for Python, with one folder.
import json

from cdktf import App, TerraformStack

with open("settings.json") as file:
    settings = json.load(file)
folder, login = settings["folders"][0], settings["login"]

app = App()
stack = TerraformStack(app, "main")
if settings["way"] == "SyncedDirectory":
    from cdktf_groundwork import SyncedDirectory, Target

    target = Target.ssh(
        host=login["host"],
        port=login["port"],
        user=login["user"],
        private_key_path=login["privateKeyPath"],
        host_key=login["hostKey"],
        state_directory=login["stateDirectory"],
    )
    SyncedDirectory(stack, "folder", target=target, **folder)
else:
    for path, value in settings["overrides"].items():
        stack.add_override(path, value)
app.synth()
