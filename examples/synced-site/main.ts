import { App, TerraformStack } from 'cdktf';
import { SyncedDirectory, SyncedFile, Target } from 'cdktf-groundwork';

const app = new App();
const stack = new TerraformStack(app, 'site');

const destination = process.env.SITE_DESTINATION ?? '/srv/site';
// The address, user and key of "web" are in ssh_config.
const target = Target.ssh({ host: 'web', configFile: 'ssh_config' });

// This file belongs to the host's role and not to a version of the site, so it lies outside the releases.
const robots = new SyncedFile(stack, 'robots', {
  content: 'User-agent: *\nDisallow: /\n',
  destination: `${destination}/shared/html/robots.txt`,
  target,
});

new SyncedDirectory(stack, 'site', {
  source: 'site',
  destination,
  target,
  dependsOn: [robots],
  releases: { keep: 3, shared: ['html/uploads/', 'html/robots.txt'] },
  permissions: [{ pattern: '/service', mode: '0755' }],
  showDiff: ['conf/'],
  validate: ['./service check'],
  onPathChange: [{ paths: ['conf/', '/service'], command: './service reload' }],
  healthCheck: ['./service health'],
  detectDrift: true,
});

app.synth();
