// cc-safety-net, the fastest other hook that parses shell commands and runs here.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const folder = join(import.meta.dirname, 'peer');
const bin = join(folder, 'node_modules/cc-safety-net/dist/bin/cc-safety-net.js');

export function installPeer() {
  if (!existsSync(bin)) execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: folder, stdio: 'ignore' });
  return { argv: [process.execPath, bin, 'hook', '--claude-code'], env: { CC_SAFETY_NET_NO_UPDATE_CHECK: '1' } };
}
