import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { root } from '../support/tools';

test('the STACKIT example compiles, and its image is wired', async () => {
  const project = new Project();
  fs.cpSync(path.join(root, 'examples/stackit-image'), project.folder, { recursive: true });
  fs.mkdirSync(project.path('node_modules'), { recursive: true });
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  for (const name of ['cdktf', 'constructs', '@types']) {
    fs.symlinkSync(path.join(root, 'node_modules', name), project.path(`node_modules/${name}`));
  }
  succeeded(await run(path.join(root, 'node_modules/.bin/ts-node'), ['main.ts'], { cwd: project.folder }));
  const config = JSON.parse(
    fs.readFileSync(project.path('cdktf.out/stacks/stackit-image/cdk.tf.json'), 'utf8'),
  );
  expect(config.resource.stackit_image.image.lifecycle).toMatchObject({
    create_before_destroy: true,
    ignore_changes: ['local_file_path'],
  });
});
