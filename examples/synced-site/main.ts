import { App, TerraformStack } from 'cdktf';
import { SyncedDirectory, Target } from 'cdktf-groundwork';

const app = new App();
const stack = new TerraformStack(app, 'site');

new SyncedDirectory(stack, 'site', {
  source: 'site',
  destination: process.env.SITE_DESTINATION ?? '/srv/site',
  // The address, user and key of "web" are in ssh_config.
  target: Target.ssh({ host: 'web', configFile: 'ssh_config' }),
  permissions: [{ pattern: '/service', mode: '0755' }],
  showDiff: ['conf/'],
  validate: ['./service check'],
  onPathChange: [{ paths: ['conf/', '/service'], command: './service reload' }],
  healthCheck: ['./service health'],
  detectDrift: true,
});

app.synth();
