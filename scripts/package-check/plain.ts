import { join } from 'node:path';
import { freePorts } from '../../test/support/ports.ts';
import { countersign, publicUrls, report, whileServing, type Install } from './command.ts';

/** An install with the optional packages runs the sandbox and the kit. */
export async function checkPlain(install: Install): Promise<void> {
  const port = await freePorts(4);
  await whileServing(
    install,
    ['demo', '--port', String(port), '--data', join(install.cwd, 'data')],
    [...publicUrls(`http://localhost:${port}`), `http://127.0.0.1:${port + 3}/`],
  );
  // This scenario runs once for each way of delivering a link, and so with both MCP clients.
  await countersign(install, ['crossing', '--only', 'other-account']);
  report(install, 'runs demo and crossing');
}
