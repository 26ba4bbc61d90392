import { App, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import { PlatformsAspect, TfvarsAspect } from 'cdktf-groundwork';
import { AcmeFile, AcmeProvider } from './acme-provider';

const app = new App();

new PlatformsAspect(app, {
  platforms: ['linux_amd64', 'darwin_arm64', 'windows_amd64'],
  mirrors: ['plugins'],
  // Each stack carries its packages, so nobody needs a .terraformrc, and neither does a remote run.
  bundleProviders: true,
});
new TfvarsAspect(app);

const stack = new TerraformStack(app, 'main');
new AcmeProvider(stack, 'acme');

const team = new TerraformVariable(stack, 'team', { type: 'string' });
const motd = new AcmeFile(stack, 'motd', { filename: 'motd.txt', content: `Run by ${team.stringValue}\n` });
new TerraformOutput(stack, 'file', { value: motd.getStringAttribute('filename') });

app.synth();
