import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root, succeeds } from './programs.js';

/** @typedef {{ version?: string, optional?: boolean, dev?: boolean, os?: string[], cpu?: string[] }} Locked */

/**
 * @param {string} lockfile
 * @returns {Record<string, Locked>}
 */
function packagesIn(lockfile) {
  const file = join(root, lockfile);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

/**
 * Other platforms' binaries may be, with whatever the tools' binaries bring along. The packages of the
 * sandbox and the kit are optional too, but a checkout needs them.
 * @param {Locked} locked
 */
function mayBeAbsent({ optional, dev, os, cpu }) {
  return Boolean(optional && (dev || os || cpu));
}

/** npm records a finished install in node_modules, so an install by hand counts too. */
function areCurrent() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(([path, wanted]) => {
    const found = installed[path];
    // The empty path is this project.
    return found ? found.version === wanted.version : path === '' || mayBeAbsent(wanted);
  });
}

export function ensureDependencies() {
  if (areCurrent()) return;

  console.error('Installing dependencies');
  // No dependency needs its install script. The rest overrides what an outer npm command passes down.
  const flags = [
    '--ignore-scripts',
    '--include=dev',
    '--include=optional',
    '--global=false',
    '--dry-run=false',
  ];
  if (!succeeds('npm', ['ci', '--no-audit', '--no-fund', ...flags])) {
    fail('The dependencies could not be installed. See the output of npm above.');
  }
}
