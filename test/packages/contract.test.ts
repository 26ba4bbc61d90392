import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project } from '../support/project';
import { succeeded } from '../support/run';
import { Flavour, install, INSTALL_TIMEOUT, shell } from './support/languages';

const projects = { cdktf: new Project(), cdktn: new Project() };
const flavours = Object.keys(projects) as Flavour[];

beforeAll(async () => {
  for (const flavour of flavours) await install(projects[flavour], 'typescript', flavour);
}, INSTALL_TIMEOUT);

test.each(flavours)('%s has every internal that the adapter relies on', async (flavour) => {
  const project = projects[flavour];
  project.write({ 'contract.js': fs.readFileSync(path.join(__dirname, 'apps/contract.js')) });
  const { stdout } = succeeded(await shell(project, `node contract.js ${flavour}`));
  expect(stdout).toContain('holds: private fields');
});

test.each(flavours)('the %s package has the manual, and no install script', (flavour) => {
  const folder = projects[flavour].path(`node_modules/${flavour}-groundwork`);
  expect(fs.readdirSync(path.join(folder, 'docs'))).toContain('getting-started.md');
  expect(require(path.join(folder, 'package.json')).scripts).toBeUndefined();
});

test('the cdktf flavour in a cdktn App names the package to install', async () => {
  const app = `
    const groundwork = require(${JSON.stringify(projects.cdktf.path('node_modules/cdktf-groundwork'))});
    const { App, TerraformStack } = require('cdktn');
    const stack = new TerraformStack(new (class extends App {})(), 'main');
    const classes = Object.values(groundwork).filter((each) => each.prototype?.addOverride || each.prototype?.visit);
    for (const Class of classes) {
      try {
        Class.prototype.visit ? new Class(stack, {}) : new Class(stack, 'id', {});
        console.log(Class.name + ' says nothing');
      } catch (error) {
        console.log(error.message);
      }
    }`;
  projects.cdktn.write({ 'mixed.js': app });
  const lines = succeeded(await shell(projects.cdktn, 'node mixed.js'))
    .stdout.trim()
    .split('\n');
  expect(lines).toHaveLength(10);
  expect(lines.filter((line) => !line.includes('Install cdktn-groundwork'))).toEqual([]);
});
