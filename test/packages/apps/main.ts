// Uses every construct and aspect. main.py and main.go declare the same stack.
import * as fs from 'node:fs';
import { App, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import * as groundwork from 'cdktf-groundwork';
import { IConstruct } from 'constructs';

const settings = JSON.parse(fs.readFileSync('settings.json', 'utf8'));
const where = { nodeName: 'pve', datastoreId: 'local' };

class NamedOutputs extends groundwork.CheckingAspect {
  protected checkConstruct(construct: IConstruct) {
    if (construct.node.id !== 'image') return;
    const finding = { message: 'Vague.', remedy: 'Rename it.', subject: 'image' };
    groundwork.Findings.of(construct).report('acme/name', { ...finding, severity: groundwork.Severity.INFO });
  }
}

const app = new App();
const tfvars = new groundwork.TfvarsAspect(app);
new groundwork.PlatformsAspect(app, { platforms: settings.platforms, mirrors: settings.mirrors });
new groundwork.DatastoreAspect(app, {
  inventory: groundwork.Inventory.of([{ datastoreId: 'local', content: ['import', 'iso', 'snippets'] }]),
});
groundwork.Suppressions.of(app).add('tfvars-undeclared', 'For another app.', { subject: 'spare' });
groundwork.Runner.of(app).carryNode(settings.node);

const stack = new TerraformStack(app, 'main');
const greeting = new TerraformVariable(stack, 'greeting', { type: 'string' });

const image = new groundwork.DownloadedImage(stack, 'download', {
  url: settings.url,
  checksum: groundwork.Checksum.sha256(settings.sha256),
});
const disk = new groundwork.ProxmoxImage(stack, 'disk', { ...where, image });
const snippet = new groundwork.SnippetFile(stack, 'snippet', {
  ...where,
  fileName: 'web.yaml',
  content: groundwork.SnippetContent.cloudConfig({ hostname: tfvars.read(greeting), packages: ['nginx'] }),
});
new groundwork.SyncedDirectory(stack, 'site', {
  source: 'site',
  destination: settings.destination,
  target: groundwork.Target.ssh(settings.login),
  generatedFiles: [{ path: 'greeting.txt', content: greeting.stringValue }],
  onChange: ['cp index.html ../reloaded'],
  deleteOnDestroy: true,
  dependsOn: [snippet],
});
new groundwork.CloudInitDisk(stack, 'seed', {
  ...where,
  userData: groundwork.SnippetContent.cloudConfig({ hostname: 'db' }),
});
new groundwork.SyncedFile(stack, 'motd', {
  content: 'Welcome',
  destination: `${settings.destination}.motd`,
  target: groundwork.Target.ssh(settings.login),
});
new TerraformOutput(stack, 'image', { value: disk.fileId });
new NamedOutputs(app);

app.synth();
for (const finding of groundwork.Findings.of(app).all) console.log(finding.ruleId, finding.subject);
