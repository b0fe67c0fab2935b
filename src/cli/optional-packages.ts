import { readFileSync } from 'node:fs';
import { packagePath } from '../values/package-path.ts';

/** What to say if `command` failed because the install left out the packages of the sandbox and the kit. */
export function explainMissingPackages(command: string, error: unknown): string | undefined {
  if (!isNotFound(error)) return undefined;
  const { optionalDependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as {
    optionalDependencies: Record<string, string>;
  };
  const missing = Object.keys(optionalDependencies).filter(isMissing);
  if (missing.length === 0) return undefined;
  return (
    `This install lacks optional packages (${missing.join(', ')}), ` +
    `so to run ${command}, install Countersign with npm’s --include=optional.`
  );
}

function isMissing(name: string): boolean {
  try {
    import.meta.resolve(name);
    return false;
  } catch (error) {
    return isNotFound(error);
  }
}

function isNotFound(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === 'ERR_MODULE_NOT_FOUND';
}
