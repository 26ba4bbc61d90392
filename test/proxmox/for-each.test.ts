import { TerraformIterator, TerraformOutput, TerraformVariable, Testing } from 'cdktf';
import { SnippetContent } from 'cdktf-groundwork';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { newStack, vm } from './support/bindings';
import { disk } from './support/disk-scenarios';
import { readDisk } from './support/nocloud';
import { readMultipart, readYaml } from './support/pyyaml';
import { testProviderMirror, withTestProvider } from './support/site';
import { snippet } from './support/snippet-scenarios';

beforeAll(testProviderMirror, BUILD_TIMEOUT);

const AWKWARD = 'a: "b"\n\\ ${c} %{d} {e}';

test.each([{ engine: 'terraform' }, { engine: 'tofu', hcl: true }] as const)(
  'with $engine each key has its own files, and an edit touches only those',
  async (options) => {
    const site = await withTestProvider(options);
    const { cluster, project } = site;
    site.synth((stack) => {
      const guests = TerraformIterator.fromMap(new TerraformVariable(stack, 'guests', { type: 'any' }).value);
      const place = { forEach: guests, nodeName: guests.getString('node') };
      const config = SnippetContent.cloudConfig({
        hostname: guests.key,
        final_message: `${guests.getString('message')} \${kept} "quoted"`,
        packages: guests.getList('packages'),
      });
      const script = SnippetContent.fromText(`#!/bin/sh\necho "${guests.key}" \${HOME} \\n\n`);
      const made = {
        data: snippet(stack, SnippetContent.multipart([config, script]), place),
        seed: disk(stack, { ...place, userData: config }),
      };
      const common = { node_name: guests.getString('node'), vm_id: guests.getNumber('id') };
      const initialization = { user_data_file_id: made.data.fileId };
      made.data.replaceOnChange(vm(stack, { ...common, initialization }, { forEach: guests }));
      made.seed.attachTo(vm(stack, { ...common, vm_id: 1 }, { id: 'seeded', forEach: guests }));
      new TerraformOutput(stack, 'ids', {
        value: `${made.data.fileIdFor('web')} ${made.seed.fileIdFor('db/1')}`,
      });
    });
    const apply = (message: string) => {
      project.env.TF_VAR_guests = JSON.stringify({
        web: { id: 100, node: 'pve', message, packages: ['nginx'] },
        'db/1': { id: 101, node: 'pve2', message: 'db', packages: [] },
      }).replace(/([$%])\{/g, '$1$1{');
      return project.apply();
    };

    const [, webSnippet, dbDisk] = /ids = "(\S+) (\S+)"\s*$/.exec((await apply(AWKWARD)).output);
    expect(webSnippet).toBe('local:snippets/main-data-aca9ae-web.yaml');
    const [[, config], [, script]] = await readMultipart(cluster.read(webSnippet));
    const db = await readDisk(cluster.pathOf(dbDisk, 'pve2'));
    expect(await readYaml(config, db.userData)).toEqual([
      { hostname: 'web', final_message: `${AWKWARD} \${kept} "quoted"`, packages: ['nginx'] },
      { hostname: 'db/1', final_message: 'db ${kept} "quoted"', packages: [] },
    ]);
    expect(script.toString()).toBe('#!/bin/sh\necho "web" ${HOME} \\n\n');

    const eventsBefore = cluster.events.length;
    await apply('edited');
    const webDisk = `local:iso/${cluster.list('local:iso')[0]}`;
    expect(cluster.events.slice(eventsBefore).sort()).toEqual(
      ['create vm 100', `delete ${webDisk}`, `delete ${webSnippet}`, 'delete vm 100'].sort(),
    );
    const web = await readDisk(cluster.pathOf(webDisk));
    expect(web.userData).toContain('edited');
    expect(web.instanceId).not.toBe(db.instanceId);
    expect((await project.plan()).hasChanges).toBe(false);
  },
);

test("an iterator's value without forEach fails the synth, and so does one name for all keys", () => {
  const names = TerraformIterator.fromList(['a', 'b']);
  const synth = (define) => () => {
    const stack = newStack();
    define(stack);
    Testing.synth(stack, true);
  };
  const cure = 'Give it that iterator as forEach';
  expect(synth((stack) => snippet(stack, { hostname: names.key }))).toThrow(cure);
  expect(synth((stack) => disk(stack, { nodeName: `pve-${names.key}` }))).toThrow(cure);
  expect(synth((stack) => snippet(stack, { final_message: 'for ${each.key}' }))).not.toThrow();
  expect(synth((stack) => snippet(stack, {}, { forEach: names, fileName: 'a.yaml' }))).toThrow(
    'Every instance',
  );
  expect(synth((stack) => snippet(stack, {}).fileIdFor('a'))).toThrow('fileIdFor needs forEach');
});
