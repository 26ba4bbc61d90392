import { HookScript } from '../hook-script';
import { Hook } from '../job';
import { forPaths, pathsOf, quote } from '../shell';
import { Changes } from './changes';
import { Claim } from './claim';
import { Placed } from './manifest';
import { setPermissions, Stage } from './stage';

/** Runs commands in a copy of the new tree. It is a real copy, since they may write to it. */
export async function validate(
  claim: Claim,
  hooks: Hook[],
  wanted: Placed[],
  changes: Changes,
  stage: Stage,
) {
  if (hooks.length === 0) return;
  const staged = new Set(changes.create);
  const folders = wanted.filter(({ kind }) => kind === 'folder');
  const files = wanted.filter(({ kind }) => kind !== 'folder');
  const copy = (from: string, entries: Placed[]) =>
    forPaths(`copy_files ${quote(from)} "$work/copy"`, pathsOf(entries));
  claim.session.run(
    [
      'mkdir -m 755 "$work/copy"\n',
      copy(
        '.',
        files.filter((entry) => !staged.has(entry)),
      ),
      copy(
        stage.tree,
        files.filter((entry) => staged.has(entry)),
      ),
      '(\ncd "$work/copy"\n',
      forPaths('mkdir -p', pathsOf(folders)),
      setPermissions([...changes.adjust.filter(({ kind }) => kind !== 'folder'), ...folders]),
      ')',
    ].join(''),
  );
  await new HookScript(claim.session, '"$work/copy"').run('validate', hooks);
  claim.session.run('remove_tree "$work/copy"');
}
