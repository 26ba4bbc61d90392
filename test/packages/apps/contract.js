// Holds each internal of cdktf that src/cdktf relies on against the installed flavour.
// Usage: node contract.js cdktf|cdktn
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');

const flavour = process.argv[2];
const cdktf = require(flavour);
const { Construct } = require('constructs');
const adapter = (name) => require(`${flavour}-groundwork/lib/cdktf/${name}`);

const { App, TerraformIterator, TerraformLocal, TerraformOutput, TerraformStack, TerraformVariable } = cdktf;
const { PlainBlock, PlainResource } = adapter('blocks');
const { resolveTokens } = adapter('hcl-output');
const { addressTypeOf, forEachExpression, overridesOf, provisionalNameOf } = adapter('private-fields');
const { onAppSynthesized, onSynthesize, validateInUnitTests } = adapter('synth-hooks');

const contracts = {
  'the hooks run in order, also without validations'() {
    const app = new App({ outdir: 'order', skipValidation: true });
    const stack = new TerraformStack(new Construct(app, 'group'), 'main');
    const folder = adapter('stack-folder').stackFolderOf(stack);
    const seen = [];
    const written = () => [`${folder}/cdk.tf.json`, 'order/manifest.json'].map(fs.existsSync);
    onSynthesize(new Construct(stack, 'files'), (given) => seen.push([given, ...written()]));
    onAppSynthesized(app, (writeManifest) => {
      seen.push(written());
      writeManifest();
    });
    app.synth();
    assert.deepEqual(seen, [
      [folder, false, false],
      [true, false],
    ]);
    assert.deepEqual(written(), [true, true]);
  },

  'a synthesizer that skips the hook fails the synth'(stack, app) {
    onSynthesize(new Construct(stack, 'files'), () => {});
    stack.synthesizer = { synthesize() {} };
    assert.throws(() => app.synth(), /did not let cdktf-groundwork write its files/);
  },

  'a unit test validates, and app.synth() does not'(stack, app) {
    validateInUnitTests(stack, () => ['It is wrong.']);
    app.synth();
    assert.throws(() => cdktf.Testing.synth(stack, true), /It is wrong/);
  },

  'a written stack can be read and annotated'(stack, app) {
    const variable = new TerraformVariable(stack, 'size', {});
    onAppSynthesized(app, (writeManifest) => {
      const [synthesized] = adapter('synthesized-stack').SynthesizedStack.allOf(app);
      assert.equal(synthesized.constructOf('size', 'var'), variable);
      assert.deepEqual(Object.keys(synthesized.config.variable), ['size']);
      synthesized.annotate({ constructPath: 'main', level: '@cdktf/warn', message: 'Look.' });
      writeManifest();
    });
    app.synth();
    assert.match(fs.readFileSync(path.join(app.outdir, 'manifest.json'), 'utf8'), /Look\./);
  },

  'private fields hold what they did'(stack) {
    const variable = new TerraformVariable(stack, 'a', {});
    const elements = [
      variable,
      new TerraformLocal(stack, 'b', 1),
      new TerraformOutput(stack, 'c', { value: 1 }),
    ];
    assert.deepEqual(elements.map(addressTypeOf), ['var', 'local', 'output']);
    assert.equal(provisionalNameOf(variable), 'a');
    variable.overrideLogicalId('renamed');
    assert.equal(provisionalNameOf(variable), 'renamed');
    assert.equal(variable.friendlyUniqueId, 'renamed');
    for (const owner of [stack, variable]) {
      owner.addOverride('one.two', 3);
      assert.deepEqual(overridesOf(owner), { one: { two: 3 } });
    }
    assert.deepEqual(resolveTokens(stack, forEachExpression(TerraformIterator.fromMap({ a: 'b' }))), {
      a: 'b',
    });
  },

  'a missing internal is an error'(stack, app) {
    const variable = new TerraformVariable(stack, 'a', {});
    delete variable.rawOverrides;
    delete variable._elementType;
    app.manifest.writeToFile = undefined;
    assert.throws(() => overridesOf(variable), /cannot work with this version/);
    assert.throws(() => addressTypeOf(variable), /cannot work with this version/);
    assert.throws(() => onAppSynthesized(app, () => {}), /cannot work with this version/);
  },

  'tokens look as they did'(stack) {
    const variable = new TerraformVariable(stack, 'a', {});
    const pieces = adapter('escape').splitAtTokens(`x${variable.stringValue}y${variable.numberValue}z`);
    assert.deepEqual(resolveTokens(stack, pieces), ['x', '${var.a}', 'y', '${var.a}', 'z']);
  },

  "a user's resource can be amended, in JSON and in HCL"(stack) {
    const resource = new cdktf.TerraformResource(stack, 'vm', { terraformResourceType: 'thing' });
    adapter('amend-resource').amendResource(resource, () => ({ lifecycle: { ignore_changes: ['path'] } }));
    adapter('nested-block').changeNestedBlock(resource, 'disk', () => ({ index: 0, texts: { id: 'a' } }));
    const { lifecycle, disk } = stack.toTerraform().resource.thing.vm;
    assert.deepEqual({ lifecycle, disk }, { lifecycle: { ignore_changes: ['path'] }, disk: [{ id: 'a' }] });
    const { hcl } = stack.toHclTerraform();
    assert.match(hcl, /lifecycle \{\s*ignore_changes = \[path\]/);
    assert.match(hcl, /disk \{\s*id = "a"/);
  },

  'our blocks take overrides, in JSON and in HCL'(stack) {
    for (const kind of ['data', 'ephemeral']) {
      new PlainBlock(stack, kind, kind, 'thing', () => ({ size: 1, name: 'a' })).addOverride('size', 2);
      assert.deepEqual(stack.toTerraform()[kind].thing[kind], { size: 2, name: 'a' });
    }
    new PlainResource(stack, 'resource', 'thing', () => ({ size: 1 })).addOverride('size', 2);
    assert.equal(stack.toHclTerraform().hcl.match(/size = 2/g).length, 3);
  },
};

for (const [name, check] of Object.entries(contracts)) {
  const app = new App();
  check(new TerraformStack(app, 'main'), app);
  console.log(`holds: ${name}`);
}
