import * as path from 'node:path';
import { Fn, TerraformIterator, TerraformResource } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { Project } from '../support/project';
import { engines } from '../support/tools';
import { serve } from './support/server';

test.each(engines)(
  'on %s, a value made from the path follows its inputs, and not the machine',
  async (engine) => {
    const { origin } = await serve({ '/one.img': 'one', '/two.img': 'two' });
    const project = new Project({ engine });
    project.write({ template: '${file} ${size}' });
    const define = (name: string, size: number) =>
      project.synth((stack) => {
        const url = `${origin}/${name}.img`;
        const file = new DownloadedImage(stack, 'image', { url, checksum: Checksum.none() }).localPath;
        const forEach = TerraformIterator.fromMap({ only: { file: Fn.abspath(file) } });
        const values = {
          absolute: Fn.abspath(file),
          digest: `${Fn.substr(Fn.filesha256(Fn.abspath(file)), 0, 8)}-${size}`,
          each: Fn.filemd5(forEach.getString('file')),
          folder: Fn.dirname(file),
          joined: `-i \${path.cwd}/${file} -o file://${project.stackFolder}/${file}`,
          template: Fn.templatefile('../../../template', { file, size }),
        };
        for (const [id, value] of Object.entries(values)) {
          const config = { terraformResourceType: 'terraform_data', ...(id === 'each' && { forEach }) };
          new TerraformResource(stack, id, config).addOverride('input', value);
        }
      });
    const replaced = async () =>
      [...(await project.plan()).stdout.matchAll(/# terraform_data\.(\w+)\S* will be replaced/g)].map(
        ([, id]) => id,
      );

    define('one', 1);
    await project.apply();
    const pins = JSON.parse(project.stateText()).resources.filter(({ name }) =>
      /^groundwork-image_.*_input$/.test(name),
    );
    expect(pins).toHaveLength(6);
    expect(JSON.stringify(pins)).not.toContain(path.basename(project.folder));
    define('one', 2);
    expect(await replaced()).toEqual(['digest', 'template']);
    define('two', 1);
    expect(await replaced()).toEqual(['absolute', 'digest', 'each', 'folder', 'joined', 'template']);
  },
);
