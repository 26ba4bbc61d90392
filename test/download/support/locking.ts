import * as fs from 'node:fs';
import { App, TerraformStack } from 'cdktf';
import { Project } from '../../support/project';

/** Synthesizes, and returns the text of the error findings, if there are any. */
export function synthErrors(project: Project, define: (stack: TerraformStack, app: App) => unknown): string {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  try {
    project.synth(define);
    return '';
  } catch (error) {
    if (!error.message.startsWith('Synthesis found')) throw error;
    return error.message;
  } finally {
    warn.mockRestore();
  }
}

export function lockedImages(project: Project): any[] {
  const file = project.path('groundwork.lock.json');
  return fs.existsSync(file) ? Object.values(JSON.parse(fs.readFileSync(file, 'utf8')).images) : [];
}
