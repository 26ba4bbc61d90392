import { succeeded } from '../support/run';
import { engines } from '../support/tools';
import { DEMO, LOCK, LockProject } from './support/lock-project';

test.each(engines)(
  "on %s, the providers of the modules that a stack's tests load are locked",
  async (engine) => {
    const project = new LockProject({ engine });
    const needs = (name: string) => {
      project.publish({ address: `example.test/acme/${name}` });
      return `terraform {\n required_providers {\n ${name} = { source = "example.test/acme/${name}" }\n }\n}\n`;
    };
    project.publish();
    project.write({
      'cdktf.out/stacks/main/beside.tftest.hcl': 'run "one" {\n module {\n source = "./first"\n }\n}\n',
      'cdktf.out/stacks/main/tests/below.tftest.json': JSON.stringify({
        run: { two: { module: { source: './tests/second' } } },
      }),
      'cdktf.out/stacks/main/first/main.tf': needs('first'),
      'cdktf.out/stacks/main/tests/second/main.tf': needs('second'),
    });
    await project.locked();
    expect(project.delivered()).toEqual([DEMO, 'example.test/acme/first', 'example.test/acme/second']);
    succeeded(await project.init());
    // A plain init would drop an entry that the engine does not need.
    succeeded(await project.init('main', []));
    expect(project.read(`cdktf.out/stacks/main/${LOCK}`).match(/^provider/gm)).toHaveLength(3);
  },
);
