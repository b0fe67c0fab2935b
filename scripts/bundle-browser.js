import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from './setup/programs.js';

const source = join(root, 'src', 'browser');
const outdir = join(root, 'dist', 'browser');

/** Bundles each top-level file of src/browser. Subfolders hold what those import. */
export async function bundleBrowser() {
  const entryPoints = readdirSync(source)
    .filter((name) => name.endsWith('.ts') && !name.endsWith('.d.ts'))
    .map((name) => join(source, name));
  const { outputFiles } = await build({
    entryPoints,
    outdir,
    absWorkingDir: root,
    bundle: true,
    format: 'esm',
    target: 'es2022',
    write: false,
  });

  mkdirSync(outdir, { recursive: true });
  for (const { path, contents } of outputFiles) {
    // A running server or another test run may be reading the file, and must never get half of it.
    const draft = `${path}.${process.pid}.tmp`;
    writeFileSync(draft, contents);
    renameSync(draft, path);
  }
}
